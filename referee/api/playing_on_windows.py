"""What Windows gets in place of the functions of `playing.py`, which cannot be imported there."""

from typing import NoReturn

from referee.common.platforms import needs_wsl_error


def play(*arguments: object, **options: object) -> NoReturn:
    """Raise InputError, because bots cannot run on Windows."""
    raise needs_wsl_error("pitspit.play")


def tournament(*arguments: object, **options: object) -> NoReturn:
    """Raise InputError, because bots cannot run on Windows."""
    raise needs_wsl_error("pitspit.tournament")


def compare(*arguments: object, **options: object) -> NoReturn:
    """Raise InputError, because bots cannot run on Windows."""
    raise needs_wsl_error("pitspit.compare")
