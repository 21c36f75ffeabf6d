"""What a contest gives to its entrants: pitspit itself, its docs, and the starters."""
