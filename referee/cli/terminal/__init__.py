"""Printing, which the command line and the Python API share."""
