"""Scores, places and their uncertainty, worked out from an event's record."""
