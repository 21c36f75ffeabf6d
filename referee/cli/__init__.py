"""The `pitspit` command. Each command reads its arguments, calls the service, and prints the result.

`main.py` lists every command and the module that holds it. The commands are sorted by who uses them:

    entrants/      writing, testing and submitting a bot
    organisers/    running a tournament or a contest, and publishing its results
    anyone/        checking a game or a result

A command's docstring is its help text, so it is written for users. Its one-line summary is in `main.py`.
A module imports a slow library inside a command if its other commands do not need that library.
"""
