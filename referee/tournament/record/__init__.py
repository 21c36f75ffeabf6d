"""What has happened in an event: its legs, its rulings, and which games count."""
