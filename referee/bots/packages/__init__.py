"""A bot's files: its manifest, packing, unpacking and names."""
