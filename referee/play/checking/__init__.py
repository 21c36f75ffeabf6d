"""Checking that a bot plays legally and in time, in named steps."""
