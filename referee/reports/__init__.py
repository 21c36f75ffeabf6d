"""What readers get from games: the replay tools, the pages and their server."""
