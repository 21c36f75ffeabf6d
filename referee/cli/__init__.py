"""The Typer commands. They import their work when run, so that `--help` stays quick."""
