"""The replay file: writing and reading."""
