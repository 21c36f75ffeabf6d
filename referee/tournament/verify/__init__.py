"""Checking a published event against its games."""
