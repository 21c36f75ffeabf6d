"""Every setting, under the one key that `--set`, a tournament file and event.json all use."""
