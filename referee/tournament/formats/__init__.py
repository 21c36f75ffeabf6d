"""The formats of events: who plays whom. Nothing here reads or writes a file."""
