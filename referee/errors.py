"""Errors, named for whose fault they are. A bot's fault in a game is a result and has no exception."""


class InputError(Exception):
    """The user's input is wrong. The message names the cause and the fix; the exit status is 2."""


class MachineError(Exception):
    """The referee or its machine failed. No bot is blamed; the exit status is 3."""
