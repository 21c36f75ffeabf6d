"""The commands with which anyone can check a game or a result."""
