"""An event: its record, standings, formats, proof and storage. Nothing here runs a game."""
