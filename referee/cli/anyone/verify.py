"""`replay verify`."""

import sys
from collections.abc import Iterator
from dataclasses import asdict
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


def verify(
    path: Annotated[
        Path, typer.Argument(metavar="FILE|DIR", help="A replay, or a results folder or its public/.")
    ],
    commitment: Annotated[
        str | None, typer.Option(metavar="HEX", help="The commitment that was published before play.")
    ] = None,
    digest: Annotated[
        str | None, typer.Option(metavar="HEX", help="The digest that was published after it.")
    ] = None,
    head: Annotated[
        str | None,
        typer.Option(metavar="HEX", help="The head that was published after the last leg or ruling."),
    ] = None,
    manifest: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="The event's manifest.txt, to show that FILE is official."),
    ] = None,
    as_json: options.Json = False,
) -> None:
    """Names the first move that disagrees. Exit status 0: all is in order; 1: it is not."""
    commitment = proof.published_hash(commitment, "--commitment")
    digest = proof.published_hash(digest, "--digest")
    head = proof.published_hash(head, "--head")
    if not path.is_dir():
        if head is not None:
            raise InputError("--head stands for a whole event: name its results folder.")
        findings = proof.verify_file(path, manifest, commitment, digest)
    elif manifest is None:
        bar = partial(track, description="Verifying", console=Console(stderr=True), transient=True)
        findings = proof.verify_folder(path, commitment, digest, head, bar if sys.stderr.isatty() else iter)
    else:
        raise InputError("--manifest goes with one replay. A results folder has its own: leave it out.")
    if as_json:
        say_json({"verified": not findings.problems, **asdict(findings)})
    elif findings.problems:
        for found in findings.problems:
            say(f"{found.file}: {f'move {found.move}: ' if found.move else ''}{found.problem}.")
        say("Not verified." + " There may be more problems than these." * findings.is_full)
    else:
        say("\n".join(_assurances(findings, path.is_dir(), commitment, digest, head)))
    raise typer.Exit(1 if findings.problems else 0)


def _assurances(
    findings: Verification, is_folder: bool, commitment: str | None, digest: str | None, head: str | None
) -> Iterator[str]:
    yield (
        f"Verified {counted(findings.games, 'game')}: every deal, ruling, stamp and score follows from "
        "the key, the answers and the recorded times."
    )
    if findings.digest is None:
        if is_folder:
            yield "There is no event.json and manifest.txt here, so each replay was checked by itself."
        return
    if not is_folder:
        yield "It is the replay that the manifest lists."
    else:
        parts = f"{counted(findings.legs, 'leg')} and {counted(findings.rulings, 'ruling')}"
        yield f"The games are those of the plans and manifests, and the standings follow from {parts}."
        if findings.disqualified:
            yield f"The standings leave out, by the organiser's ruling: {', '.join(findings.disqualified)}."
        if findings.played_again:
            yield f"By the organiser's record, {played_again_text(findings.played_again)}"
        if commitment:
            yield "The commitment matches: its leg's deals, settings, bots and tables were fixed beforehand."
        else:
            yield f"Compare with the commitment from before play, or pass --commitment: {findings.commitment}"
    if digest:
        yield "The digest matches: no game of its leg was changed, added or dropped since it was published."
    elif not head:
        yield f"Compare with the published digest, or pass --digest: {findings.digest}"
    if head:
        yield "The head matches: no leg, game or ruling up to it was changed, added or dropped."
    if findings.uncovered and (commitment or digest or head):
        yield "Not covered by the values that you gave:"
        yield from (f"  {printable(part)}" for part in findings.uncovered)
    elif findings.uncovered:
        yield "You gave no published value, so this shows only that the folder agrees with itself."
    if is_folder and head != findings.head:
        yield f"Only the latest --head shows that nothing later was dropped. Here it is {findings.head}"
