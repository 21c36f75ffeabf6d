"""A bot: its files (packages), its process (runtime) and its build (builds)."""
