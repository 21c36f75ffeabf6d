"""How the findings of a check, and what was packed, are printed."""

import textwrap
from collections.abc import Sequence
from dataclasses import asdict, replace
from itertools import groupby
from typing import Any

from referee.bots.packages.packing import Packed
from referee.bots.packages.submission import Filed
from referee.cli.terminal.output import columns, quoted
from referee.common.text import counted, printable
from referee.play.checking.report import GREETS, CheckReport, CheckStep, Thinking
from referee.service.checking import Receipt

_STATUS = {"pass": "pass", "fail": "FAIL", "not_reached": "not reached", "skipped": "skipped"}
_FILES_SHOWN = 60


def findings_json(found: CheckReport) -> dict[str, Any]:
    return {"passed": found.passed, **asdict(found)}


def one_bot(found: CheckReport) -> str:
    rows = [
        [step.game.title() if step.game and first else "", step.step, _STATUS[step.status], _brief(step)]
        for _, steps in groupby(found.steps, lambda step: step.game)
        for index, step in enumerate(steps)
        for first in [index == 0]
    ]
    parts = [columns(["Game", "Step", "Result", ""], rows, left=range(4))]
    if found.thinking:
        parts.append(_thinking(found.thinking))
    parts += _failures(found)
    return "\n\n".join([*parts, f"{found.bot} {'passes' if found.passed else 'fails'} the check."])


def many_bots(all_found: Sequence[CheckReport]) -> str:
    header = ["Bot", "Author", "SHA-256", "Games", "99% ms", "Result", "Failed step"]
    rows = [
        [
            found.bot,
            printable(found.author, 30),
            found.sha256[:12],
            " ".join(s.game for s in found.steps if s.game and (s.step, s.status) == (GREETS, "pass")),
            f"{max(game.p99_ms for game in found.thinking):,.1f}" if found.thinking else "",
            _STATUS["pass" if found.passed else "fail"],
            _title(found.failures[0]) if found.failures else "",
        ]
        for found in all_found
    ]
    failures = [text for found in all_found for text in _failures(found)]
    passed = sum(found.passed for found in all_found)
    total = f"{passed} of {counted(len(all_found), 'entry', 'entries')} passed the check."
    return "\n\n".join([*failures, columns(header, rows, left=(0, 1, 2, 3, 5, 6)), total])


def packing_list(packed: Packed) -> str:
    """A long list keeps its largest files."""
    largest = set(sorted(packed.files, key=packed.files.__getitem__, reverse=True)[:_FILES_SHOWN])
    width = len(f"{max(packed.files.values(), default=0):,}")
    lines = [f"Packed {counted(len(packed.files), 'file')}, {counted(sum(packed.files.values()), 'byte')}:"]
    lines += [f"  {size:>{width},}  {path}" for path, size in packed.files.items() if path in largest]
    lines += _more(len(packed.files))
    if packed.left_out:
        lines.append("Left out:")
        lines += [f"  {path} ({reason})" for path, reason in [*packed.left_out.items()][:_FILES_SHOWN]]
        lines += _more(len(packed.left_out))
    return "\n".join(lines)


def _more(listed: int) -> list[str]:
    return [f"  and {listed - _FILES_SHOWN:,} more, which --json lists"] if listed > _FILES_SHOWN else []


def _brief(step: CheckStep) -> str:
    return "see below" if step.status == "fail" else step.detail


def _title(*alike: CheckStep) -> str:
    games = " and ".join(step.game.title() for step in alike if step.game)
    return f"{alike[0].step} ({games})" if games else alike[0].step


def _thinking(games: Sequence[Thinking]) -> str:
    header = ["Thinking, ms", "Answers", "50%", "90%", "99%", "Most", "Limit", "Bank"]
    rows = [
        [
            game.game.title(),
            f"{game.answers:,}",
            *(f"{time:,.1f}" for time in (game.p50_ms, game.p90_ms, game.p99_ms, game.max_ms)),
            f"{game.move_ms:,}",
            f"{game.bank_ms:,}",
        ]
        for game in games
    ]
    lines = [columns(header, rows)]
    for game in games:
        if game.over_move_ms:
            over = counted(game.over_move_ms, "answer")
            lines.append(f"{game.game.title()}: {over} took more than the limit, and so drew on the bank.")
        if game.over_free_ms is not None:
            within = f"{game.answers - game.over_free_ms:,} of {game.answers:,} answers"
            lines.append(
                f"{game.game.title()}: {within} came within the free {game.free_ms:,} ms. "
                "Time beyond that delays the move."
            )
    return "\n".join(lines)


def _failures(found: CheckReport) -> list[str]:
    """One that is the same in both games, such as a crash at the start, is told once."""
    groups = groupby(found.failures, lambda step: replace(step, game=None))
    return [_failure(found.bot, list(alike)) for _, alike in groups]


def _failure(bot: str, alike: Sequence[CheckStep]) -> str:
    step = alike[0]
    lines = [f"{bot} failed: {_title(*alike)}", f"  {step.detail}"]
    if step.question is not None:
        lines += ["The question:", textwrap.indent(step.question, "  ")]
        lines.append(f"The answer: {step.answer or 'none came'}")
    if step.ruling is not None:
        lines.append(f"The ruling: {step.ruling}")
    if step.log and step.log.strip():
        lines += ["The end of its log:" if step.game else "The end of the build's output:", quoted(step.log)]
    elif step.game and step.log is not None:
        lines.append("Its log is empty.")
    return "\n".join(lines)


def receipt_text(filed: Filed, found: CheckReport) -> str:
    if filed.unchanged:
        what = f"{filed.path} is already this very zip. Nothing was changed."
    elif filed.kept:
        old = f"the entry by {filed.old_author}" if filed.old_author else "an entry with no author"
        what = f"Filed as {filed.path}. It replaces {old}, which is kept as {filed.kept}."
    else:
        what = f"Filed as {filed.path}."
    return f"{what}\nSHA-256: {found.sha256}"


def receipt_json(receipt: Receipt) -> dict[str, Any]:
    found, packed, filed = receipt.report, receipt.packed, receipt.filed
    return {
        "passed": found.passed,
        "bot": filed.path.stem if filed else found.bot,
        "author": found.author,
        "sha256": found.sha256,
        "entry": filed and str(filed.path),
        "unchanged": bool(filed and filed.unchanged),
        "replaced": str(filed.kept) if filed and filed.kept else None,
        "files": packed.files if packed else {},
        "left_out": packed.left_out if packed else {},
        "check": findings_json(found),
    }
