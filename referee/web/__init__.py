"""The report, the viewer and their server."""
