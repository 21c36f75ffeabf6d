"""Checking that a bot plays legally and in time. A check is a list of named steps that pass or fail."""
