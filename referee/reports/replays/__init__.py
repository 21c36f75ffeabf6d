"""The tools for one recorded game: show it, explain a move, run a bot on it again, and export it."""
