"""Cards, and a folder for each game with its rules and its part of the protocol.

The rules use no I/O and no clock. Bots should not import from this package. They may have pickled its cards
and moves, though, so those classes must stay in their modules.
"""
