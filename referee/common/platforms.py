"""Which system this is, and what to tell a user of Windows about work that pitspit cannot do there.

Starting a bot needs calls that Windows lacks. So on Windows, a command must not import the modules that start
bots. docs/architecture.md says how that is checked.
"""

import sys

from referee.common.errors import InputError

IS_WINDOWS = sys.platform == "win32"


def needs_wsl_error(what: str) -> InputError:
    """Return the error for a command or a function that does not work on Windows."""
    return InputError(
        f"{what} does not work on Windows, so run it in WSL2, "
        "or try your bot in the contest's practice games."
    )
