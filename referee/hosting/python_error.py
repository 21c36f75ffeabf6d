"""Find the line of an entrant's own code at which a Python bot ended with an error."""

import re
from dataclasses import dataclass

from referee.common.text import printable
from referee.play.checking.report import CheckReport

# A traceback names a file of the bot by its path in the sandbox.
_OWN_FRAME = re.compile(r' +File "/sandbox/bot/(?P<file>.+)", line (?P<line>[1-9][0-9]{0,6})(, in .*)?')
_MAX_TEXT_LENGTH = 300


@dataclass(frozen=True)
class PythonError:
    """An error, and the last line of the bot's own code on the way to it. The bot wrote all of this text."""

    file: str
    line: int
    code: str
    """The text of that line, or "" if the traceback does not have it."""
    message: str


def find_python_error(log: str) -> PythonError | None:
    """Return the last error in the end of a bot's log, or None if no traceback there names the bot's code."""
    lines = log.splitlines()
    for index in reversed(range(len(lines))):
        frame = _OWN_FRAME.fullmatch(lines[index])
        if frame is None:
            continue
        later_lines = lines[index + 1 :]
        # A traceback indents its frames, and not its message.
        messages = [line for line in later_lines if line and not line.startswith(" ")]
        if not messages:
            return None
        code = later_lines[0].strip() if later_lines[0].startswith("    ") else ""
        return PythonError(
            file=printable(frame["file"], _MAX_TEXT_LENGTH),
            line=int(frame["line"]),
            code=printable(code, _MAX_TEXT_LENGTH),
            message=printable(messages[0], _MAX_TEXT_LENGTH),
        )
    return None


def error_in_check(report: CheckReport | None) -> PythonError | None:
    """Return the first Python error that made a check fail, or None if there is none."""
    for step in report.failures if report else []:
        error = find_python_error(step.log or "")
        if error is not None:
            return error
    return None
