"""Serving an event's pages over HTTP, for `pitspit serve` and for a hosted contest."""
