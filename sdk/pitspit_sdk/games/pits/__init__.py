"""The rules of Pits."""
