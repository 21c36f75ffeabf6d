"""Turning a bot's package into a program that can run. `build.build` is the place to start reading."""
