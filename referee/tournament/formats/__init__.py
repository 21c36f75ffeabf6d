"""Who plays whom. No I/O."""
