"""One live game: asks the seats and keeps time."""
