"""The settings. Each has one key, which is the same in `--set`, a tournament file and event.json."""
