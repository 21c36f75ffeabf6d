"""Playing one live game: asking each seat for its moves, and timing the answers.

`game.py` is the game loop, and `player.py` is what it needs from a seat. A seat is filled by a bot at the far
end of a transport (`remote.py`), a Python bot in this process (`instance.py`, `in_process.py`), or a person
(`human.py`). `table.py` chooses the right kind of player for an entry.
"""
