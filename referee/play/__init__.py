"""Running games: a table, the workers that run tables, and the check of a bot."""
