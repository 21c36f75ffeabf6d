"""The report and the viewer."""
