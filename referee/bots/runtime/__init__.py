"""A bot's process: its sandbox, launcher, limits, log and link."""
