"""The commands with which an organiser runs a tournament or a contest, and publishes it."""
