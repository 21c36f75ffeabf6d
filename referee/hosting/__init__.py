"""A hosted contest: its desk of entrants, uploads and appeals, its checks, its ladder and its final."""
