"""What a replay can settle: verify, show, explain, rerun, export."""
