"""Formats the report of a check, the list of packed files and the receipt, as text and as JSON."""

import textwrap
from collections.abc import Sequence
from dataclasses import asdict, replace
from itertools import groupby
from typing import Any

from referee.bots.packages.packing import PackingList
from referee.cli.terminal.output import format_table, quoted
from referee.common.text import counted, printable
from referee.play.checking.report import GREETS, CheckReport, CheckStep, ThinkingStats
from referee.service.receipt import Receipt

_STATUS_LABELS = {"pass": "pass", "fail": "FAIL", "not_reached": "not reached", "skipped": "skipped"}
_MAX_FILES_SHOWN = 60


def report_json(report: CheckReport) -> dict[str, Any]:
    """Return the report of one bot's check as JSON."""
    return {"passed": report.passed, **asdict(report)}


def report_text(report: CheckReport) -> str:
    """Return the report of one bot's check: its steps, its thinking times and its failures."""
    parts = [_steps_table(report)]
    if report.thinking:
        parts.append(_thinking_text(report.thinking))
    parts += _failure_texts(report)
    verdict = "passes" if report.passed else "fails"
    parts.append(f"{report.bot} {verdict} the check.")
    return "\n\n".join(parts)


def many_reports_text(reports: Sequence[CheckReport]) -> str:
    """Return the failures of several bots, and then a table with a row for each bot."""
    parts = []
    for report in reports:
        parts += _failure_texts(report)
    header = ["Bot", "Author", "SHA-256", "Games", "99% ms", "Result", "Failed step"]
    rows = [_summary_row(report) for report in reports]
    parts.append(format_table(header, rows, left=(0, 1, 2, 3, 5, 6)))
    passed = sum(report.passed for report in reports)
    parts.append(f"{passed} of {counted(len(reports), 'entry', 'entries')} passed the check.")
    return "\n\n".join(parts)


def _steps_table(report: CheckReport) -> str:
    rows = []
    previous_game = None
    for step in report.steps:
        game = step.game.title() if step.game and step.game != previous_game else ""
        detail = "see below" if step.status == "fail" else step.detail
        rows.append([game, step.step, _STATUS_LABELS[step.status], detail])
        previous_game = step.game
    return format_table(["Game", "Step", "Result", ""], rows, left=range(4))


def _summary_row(report: CheckReport) -> list[str]:
    games = [
        step.game for step in report.steps if step.game and step.step == GREETS and step.status == "pass"
    ]
    thinking_time = ""
    if report.thinking:
        slowest_ms = max(thinking.p99_ms for thinking in report.thinking)
        thinking_time = f"{slowest_ms:,.1f}"
    return [
        report.bot,
        printable(report.author, 30),
        report.sha256[:12],
        " ".join(games),
        thinking_time,
        _STATUS_LABELS["pass" if report.passed else "fail"],
        _step_title(report.failures[:1]) if report.failures else "",
    ]


def _step_title(steps: Sequence[CheckStep]) -> str:
    """Return a title such as "starts (Pits and Spit)" for the same step in one or more games."""
    name = steps[0].step
    games = " and ".join(step.game.title() for step in steps if step.game)
    return f"{name} ({games})" if games else name


def _thinking_text(thinking_by_game: Sequence[ThinkingStats]) -> str:
    header = ["Thinking, ms", "Answers", "50%", "90%", "99%", "Slowest", "Limit", "Bank"]
    rows = [_thinking_row(thinking) for thinking in thinking_by_game]
    lines = [format_table(header, rows)]
    for thinking in thinking_by_game:
        game = thinking.game.title()
        if thinking.over_move_ms:
            slow_answers = counted(thinking.over_move_ms, "answer")
            lines.append(
                f"{game}: {slow_answers} took more than the limit. The extra time came from the bank, "
                "which is the bot's spare time for a game."
            )
        if thinking.over_free_ms is not None:
            quick_answers = thinking.answers - thinking.over_free_ms
            lines.append(
                f"{game}: {quick_answers:,} of {thinking.answers:,} answers took at most "
                f"{thinking.free_ms:,} ms. Only a slower answer delays its move."
            )
    return "\n".join(lines)


def _thinking_row(thinking: ThinkingStats) -> list[str]:
    return [
        thinking.game.title(),
        f"{thinking.answers:,}",
        f"{thinking.p50_ms:,.1f}",
        f"{thinking.p90_ms:,.1f}",
        f"{thinking.p99_ms:,.1f}",
        f"{thinking.max_ms:,.1f}",
        f"{thinking.move_ms:,}",
        f"{thinking.bank_ms:,}",
    ]


def _failure_texts(report: CheckReport) -> list[str]:
    """Describe each failure. One that is the same in both games, such as a crash at the start, comes once."""
    groups = groupby(report.failures, lambda step: replace(step, game=None))
    return [_failure_text(report.bot, list(same_steps)) for _, same_steps in groups]


def _failure_text(bot: str, same_steps: Sequence[CheckStep]) -> str:
    step = same_steps[0]
    lines = [f"{bot} failed: {_step_title(same_steps)}", f"  {step.detail}"]
    if step.question is not None:
        lines.append("The question:")
        lines.append(textwrap.indent(step.question, "  "))
        lines.append(f"The answer: {step.answer or 'none came'}")
    if step.ruling is not None:
        lines.append(f"The ruling: {step.ruling}")
    if step.log and step.log.strip():
        lines.append("The end of its log:" if step.game else "The end of the build's output:")
        lines.append(quoted(step.log))
    elif step.game and step.log is not None:
        lines.append("Its log is empty.")
    return "\n".join(lines)


def packing_list(packed: PackingList) -> str:
    """List the files that were packed, and those that were left out. A long list keeps its largest files."""
    sizes = packed.files
    largest_first = sorted(sizes, key=lambda path: sizes[path], reverse=True)
    paths_to_show = set(largest_first[:_MAX_FILES_SHOWN])
    largest_size = max(sizes.values(), default=0)
    size_width = len(f"{largest_size:,}")

    lines = [f"Packed {counted(len(sizes), 'file')}, {counted(sum(sizes.values()), 'byte')}:"]
    for path, size in sizes.items():
        if path in paths_to_show:
            lines.append(f"  {size:>{size_width},}  {path}")
    lines += _files_not_shown(len(sizes))
    if packed.left_out:
        lines.append("Left out:")
        for path, reason in list(packed.left_out.items())[:_MAX_FILES_SHOWN]:
            lines.append(f"  {path} ({reason})")
        lines += _files_not_shown(len(packed.left_out))
    return "\n".join(lines)


def _files_not_shown(file_count: int) -> list[str]:
    """Return a line that counts the files that a list has no room for, if there are any."""
    if file_count <= _MAX_FILES_SHOWN:
        return []
    return [f"  and {file_count - _MAX_FILES_SHOWN:,} more, which --json lists"]


def receipt_text(receipt: Receipt) -> str:
    """Say whether the bot was put in the folder of entries, and what it replaced."""
    filed = receipt.filed
    if filed is None:
        return "The bot was not submitted. Fix the problem above, then submit it again."
    if filed.unchanged:
        outcome = f"{filed.path} is already exactly this zip. Nothing was changed."
    elif filed.kept:
        old_entry = f"the entry by {filed.old_author}" if filed.old_author else "an entry with no author"
        outcome = f"Filed as {filed.path}. It replaces {old_entry}, which is kept as {filed.kept}."
    else:
        outcome = f"Filed as {filed.path}."
    where = "This only puts the bot in a folder. To enter a hosted contest, give --to your sign-in link."
    return f"{where}\n{outcome}\nSHA-256: {receipt.report.sha256}"


def receipt_json(receipt: Receipt) -> dict[str, Any]:
    """Return the result of `submit` as JSON."""
    report = receipt.report
    packed = receipt.packed
    filed = receipt.filed
    return {
        "passed": report.passed,
        "bot": filed.path.stem if filed else report.bot,
        "author": report.author,
        "sha256": report.sha256,
        "entry": str(filed.path) if filed else None,
        "unchanged": filed.unchanged if filed else False,
        "replaced": str(filed.kept) if filed and filed.kept else None,
        "files": packed.files if packed else {},
        "left_out": packed.left_out if packed else {},
        "check": report_json(report),
    }
