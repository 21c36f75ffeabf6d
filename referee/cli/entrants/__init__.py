"""The commands with which an entrant writes, tests and submits a bot."""
