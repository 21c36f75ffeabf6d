"""The entrant's side of practice: sends a bot to a hosted contest, and waits for its private games."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from urllib.parse import urlencode

from pydantic import BaseModel, Field

from referee.common.errors import InputError
from referee.common.text import printable
from referee.common.validation import validate_model
from referee.play.checking.report import CheckReport
from referee.service.contest_client import ask_again, ask_for_account, connect, packed_bot, post_package
from referee.service.contest_connection import ContestConnection
from referee.service.progress import Note, ProgressCallback

_MAX_MESSAGE_LENGTH = 500
# A run that takes long is asked about less often. Each of this many answers adds to the wait.
_ANSWERS_PER_SLOWDOWN = 20


class PracticeGame(BaseModel):
    """The server's description of a practice game. Its lists are by seat, and its text is untrusted."""

    game: str
    page: str = Field(pattern=r"^/[A-Za-z0-9/]*$")
    """The path of its page on the contest's site."""
    seat: int
    """The seat of the entrant's own bot."""
    bots: list[str]
    scores: list[float]
    faults: list[str]


class _Run(BaseModel):
    """The server's description of a practice run."""

    id: int
    status: str
    progress: str
    """What it is doing or waiting for. It is empty once the run has ended."""
    remark: str | None
    check: CheckReport | None
    games: list[PracticeGame]


@dataclass(frozen=True)
class PracticeResult:
    """The check and the games of a practice run."""

    report: CheckReport
    origin: str
    """The contest's address, which goes before each game's `page`."""
    games: list[PracticeGame] = field(default_factory=list)


def practise(
    bot: str, address: str, token: str | None, against: Sequence[str], on_progress: ProgressCallback
) -> PracticeResult:
    """Send a bot for practice, and wait for its games. Raises InputError or MachineError."""
    with connect(address, token, on_progress) as server:
        with packed_bot(bot, on_progress) as packed:
            if isinstance(packed, CheckReport):
                return PracticeResult(packed, server.origin)
            account = ask_for_account(server)
            if account.practice_refusal:
                raise InputError(printable(account.practice_refusal, _MAX_MESSAGE_LENGTH))
            query = [("against", name) for name in against]
            server.get(f"/api/opponents?{urlencode(query)}")  # It refuses a name that is wrong.
            run = validate_model(_Run, post_package(server, account, "/api/practice", packed, query))
        run = _wait_for_end(server, run, on_progress)
    remark = printable(run.remark or "", _MAX_MESSAGE_LENGTH)
    if run.status == "cancelled" or run.check is None:
        raise InputError(f"Practice run {run.id} did not finish. {remark}")
    if remark:
        on_progress(Note(remark, is_warning=True))
    return PracticeResult(run.check, server.origin, run.games)


def _wait_for_end(server: ContestConnection, run: _Run, on_progress: ProgressCallback) -> _Run:
    """Ask the server about a run until it has ended, and report each step."""
    reassurance = f"The results will be at {server.origin}/practice/{run.id} when the server is back."
    reported = ""
    answers = 0
    while run.progress:
        if run.progress != reported:
            reported = run.progress
            on_progress(Note(printable(reported, _MAX_MESSAGE_LENGTH)))
        answer = ask_again(server, f"/api/practice/{run.id}", answers // _ANSWERS_PER_SLOWDOWN, reassurance)
        run = validate_model(_Run, answer)
        answers += 1
    return run
