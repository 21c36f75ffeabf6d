"""A results folder on the disk, with its database."""
