"""The command `audit`, which looks for bots that help each other in Pits."""

from dataclasses import asdict
from typing import Any

from referee.cli import options
from referee.cli.terminal.output import format_table, say, say_json, wrapped
from referee.cli.terminal.progress import Reporter
from referee.common.files import quoted_path
from referee.service.auditing import audit_event
from referee.tournament.standings.audit import words
from referee.tournament.standings.audit.findings import Audit, FlaggedPair
from referee.tournament.storage.reading import EventSnapshot, read_folder


def audit(folder: options.Folder, as_json: options.Json = False) -> None:
    """It compares how each bot treats each rival with how it treats the others in similar positions. It
    flags a pair if the difference is large, and is more than luck. The result is evidence for you to judge.
    The command writes no file and changes no result. On a ladder, it reads the latest 10,000 games.
    """
    snapshot = read_folder(folder)
    with Reporter() as on_progress:
        result = audit_event(snapshot, on_progress)
    if as_json:
        say_json(_as_json(result, snapshot))
        return
    say(words.verdict(result))
    say(wrapped(words.coverage(result)))
    for pair in result.pairs:
        _show_pair(result, pair, snapshot)
    advice = words.advice(result)
    if advice:
        say(f"\n{wrapped(advice)}")


def _as_json(result: Audit, snapshot: EventSnapshot) -> dict[str, Any]:
    """Return the result, with the path of each example's replay."""
    document = asdict(result)
    for pair in document["pairs"]:
        for favour in pair["favours"]:
            for example in favour["examples"]:
                example["file"] = str(snapshot.replay_path(example["game"]))
    return document


def _show_pair(result: Audit, pair: FlaggedPair, snapshot: EventSnapshot) -> None:
    say(f"\n== {pair.helper} favours {pair.helped} ==")
    say(wrapped(words.scores(pair)))
    for favour in pair.favours:
        say(f"\n{wrapped(words.description(result, pair, favour))}")
        helped_row, others_row = [("", *row) for row in words.rates(pair, favour)]
        say(format_table(helped_row, [others_row], left=(1,)))
        say(wrapped(words.explanation(pair, favour)))
        paths = [quoted_path(snapshot.replay_path(example.game)) for example in favour.examples]
        if paths:
            say("See some of these moves, or watch the first of these games:")
            for path, example in zip(paths, favour.examples, strict=True):
                say(f"  pitspit replay explain {path} --move {example.move}")
            say(f"  pitspit replay view {paths[0]}")
