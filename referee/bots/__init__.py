"""Everything about a bot: its files (`packages`), its build (`builds`) and its process (`runtime`)."""
