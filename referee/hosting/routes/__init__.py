"""The web server of a hosted contest. Start with `contest_app`, which lists every route."""
