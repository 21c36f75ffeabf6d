"""The `pitspit replay verify` command."""

import sys
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from functools import partial
from pathlib import Path
from typing import Annotated

import typer
from rich.console import Console
from rich.progress import track

from referee.cli import options
from referee.cli.terminal.output import say, say_json
from referee.common.errors import InputError
from referee.common.text import counted, printable
from referee.tournament.standings.remarks import played_again_text
from referee.tournament.verify import proof
from referee.tournament.verify.verification import Verification


@dataclass(frozen=True)
class _PublishedHashes:
    """The values that the user copied from the organiser. Each is None if it was not given."""

    commitment: str | None
    digest: str | None
    head: str | None


def verify(
    path: Annotated[
        Path,
        typer.Argument(
            metavar="FILE|DIR", help="A .replay file, a results folder, or the public/ part of such a folder."
        ),
    ],
    commitment: Annotated[
        str | None,
        typer.Option(
            metavar="HEX",
            help="The code that the organiser published before the games. It proves that the deals, the "
            "bots and the settings were fixed in advance.",
        ),
    ] = None,
    digest: Annotated[
        str | None,
        typer.Option(
            metavar="HEX",
            help="The code that the organiser published after the games. It proves that no game was changed.",
        ),
    ] = None,
    head: Annotated[
        str | None,
        typer.Option(
            metavar="HEX",
            help="The newest code that the organiser published. It also covers games that were added later, "
            "and the organiser's rulings.",
        ),
    ] = None,
    manifest: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE",
            help="The tournament's manifest.txt, which lists its games. Use it to check that one replay "
            "belongs to the tournament.",
        ),
    ] = None,
    as_json: options.Json = False,
) -> None:
    """It goes through every move with the rules, and names the first move that does not agree with them.
    The exit status is 0 if everything is correct, and 1 if something is wrong.
    """
    published = _PublishedHashes(
        commitment=proof.parse_published_hash(commitment, "--commitment"),
        digest=proof.parse_published_hash(digest, "--digest"),
        head=proof.parse_published_hash(head, "--head"),
    )
    is_folder = path.is_dir()
    if is_folder:
        result = _verify_folder(path, manifest, published)
    else:
        result = _verify_file(path, manifest, published)
    if as_json:
        say_json({"verified": not result.problems, **asdict(result)})
    elif result.problems:
        _show_problems(result)
    else:
        say("\n".join(_success_lines(result, is_folder, published)))
    raise typer.Exit(1 if result.problems else 0)


def _verify_file(path: Path, manifest: Path | None, published: _PublishedHashes) -> Verification:
    if published.head is not None:
        raise InputError("--head covers a whole tournament, not one replay. Name the results folder instead.")
    return proof.verify_file(path, manifest, published.commitment, published.digest)


def _verify_folder(folder: Path, manifest: Path | None, published: _PublishedHashes) -> Verification:
    if manifest is not None:
        raise InputError("--manifest is only for one replay. A results folder has its own, so leave it out.")
    progress_bar = partial(track, description="Verifying", console=Console(stderr=True), transient=True)
    return proof.verify_folder(
        folder,
        published.commitment,
        published.digest,
        published.head,
        progress_bar if sys.stderr.isatty() else iter,
    )


def _show_problems(result: Verification) -> None:
    for problem in result.problems:
        if problem.move:
            say(f"{problem.file}: move {problem.move}: {problem.problem}.")
        else:
            say(f"{problem.file}: {problem.problem}.")
    if result.is_full:
        say("Not verified. There may be more problems than these.")
    else:
        say("Not verified.")


def _success_lines(result: Verification, is_folder: bool, published: _PublishedHashes) -> Iterator[str]:
    """Say what has been proved, and what has not."""
    yield (
        f"Verified {counted(result.games, 'game')}: every deal, ruling, move time and score follows from "
        "the key of the shuffle, the bots' answers and their thinking times."
    )
    if result.digest is None:
        if is_folder:
            yield "There is no event.json and manifest.txt here, so each replay was checked by itself."
        return
    if is_folder:
        yield from _event_lines(result, published)
    else:
        yield "It is the replay that the manifest lists."
    yield from _coverage_lines(result, published)
    if is_folder and published.head != result.head:
        yield f"Only the latest --head shows that nothing later was dropped. Here it is {result.head}"


def _event_lines(result: Verification, published: _PublishedHashes) -> Iterator[str]:
    """Say what has been proved about the event's schedule and standings."""
    parts = f"{counted(result.legs, 'leg')} and {counted(result.rulings, 'ruling')}"
    if result.ladder:
        yield f"The games are the ones that were recorded, and the standings follow from {parts}."
        yield "This event is a ladder. Its pairings were not fixed beforehand, and are not proved to be fair."
    else:
        yield f"The games are the ones that were planned and recorded, and the standings follow from {parts}."
    if result.dropped_for_ladder:
        yield f"When it became a ladder, it dropped {counted(result.dropped_for_ladder, 'planned game')}."
    yield "A leg is a set of games that were planned together. A ruling is a decision by the organiser."
    if result.disqualified:
        yield f"The standings leave out, by the organiser's ruling: {', '.join(result.disqualified)}."
    if result.removed:
        yield f"The organiser removed these entrants from the contest: {', '.join(result.removed)}."
    if result.unfinished_matches:
        matches = counted(result.unfinished_matches, "match", "matches")
        yield f"The ladder left {matches} unfinished. Each leg's matches.jsonl gives the reasons."
    if result.unproved_keys:
        yield (
            f"Not proved yet: the keys of {counted(len(result.unproved_keys), 'match', 'matches')}, from "
            f"number {min(result.unproved_keys)} on. Their leg is still open, so its secret is not public. "
            "Verify again when it has ended."
        )
    if result.played_again:
        yield f"By the organiser's record, {played_again_text(result.played_again)}"
    if published.commitment and result.ladder:
        yield "The commitment matches: its leg's secret and settings were fixed beforehand."
    elif published.commitment:
        yield "The commitment matches: its leg's deals, settings, bots and tables were fixed beforehand."
    else:
        yield f"Compare with the commitment from before play, or pass --commitment: {result.commitment}"


def _coverage_lines(result: Verification, published: _PublishedHashes) -> Iterator[str]:
    """Say which parts of the event the published values cover."""
    if published.digest:
        yield "The digest matches: no game of its leg was changed, added or dropped since it was published."
    elif not published.head:
        yield f"Compare with the published digest, or pass --digest: {result.digest}"
    if published.head:
        yield "The head matches: no leg, game or ruling up to it was changed, added or dropped."
    if not result.uncovered:
        return
    if published.commitment or published.digest or published.head:
        yield "Not covered by the values that you gave:"
        for part in result.uncovered:
            yield f"  {printable(part)}"
    else:
        yield "You gave no published value, so this shows only that the folder agrees with itself."
