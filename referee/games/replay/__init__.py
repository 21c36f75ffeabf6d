"""Replays: the record of one game, its file format, and checking it against the rules."""
