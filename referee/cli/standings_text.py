"""Formats an event's standings for a terminal. Every command that plays or changes an event prints them."""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from rich.cells import cell_len, set_cell_size

from referee.cli.terminal.output import (
    fits_terminal,
    format_table,
    say,
    say_json,
    terminal_width,
    text_width,
    wrapped,
)
from referee.common.files import quoted_path
from referee.common.text import counted, percent
from referee.tournament.record import layout
from referee.tournament.record.chain import Disqualification, Removal
from referee.tournament.standings import remarks
from referee.tournament.standings.export import standings_json
from referee.tournament.standings.ladder_figures import LadderStanding
from referee.tournament.standings.standings import Standing, Standings
from referee.tournament.storage.reading import EventSnapshot, read_folder

# A narrow terminal loses these columns, in this order.
_OPTIONAL_COLUMNS = (
    "Mean/max ms",
    "Strikes",
    "Games",
    "95% interval",
    "Forfeits",
    "Move",
    "Elo interval",
    "Elo",
)
# The other columns show "-" for a bot that has not played.
_COLUMNS_KNOWN_WITHOUT_GAMES = ("Bot", "Games", "Author", "SHA-256")
_LEFT_ALIGNED_COLUMNS = ("Bot", "Could be", "Author", "SHA-256")

Columns = dict[str, Callable[[Standing], object]]
"""For each column's title, the function that gives a row's cell."""


def show_results(folder: Path, as_json: bool, *, with_footer: bool = True) -> None:
    """Print the standings of a results folder. The footer has the hashes to publish, and the files' paths."""
    reading = read_folder(folder)
    standings = reading.standings
    if as_json:
        digest = standings.record.legs[0].digest
        say_json({**standings_json(standings), "digest": digest, "folder": str(reading.folder)})
        return
    folder_in_commands = quoted_path(reading.folder) if reading.has_private else None
    say(standings_text(standings, folder_in_commands))
    if with_footer:
        say()
        _show_footer(reading)


def _show_footer(reading: EventSnapshot) -> None:
    record = reading.standings.record
    digest = record.legs[0].digest
    if digest and len(record.all_legs) == 1 and not record.is_ladder:
        say(f"Digest:  {digest}")
        say("         With this code, anyone can check later that no game was changed.")
    if record.is_over or record.is_ladder:
        say(f"Head:    {record.head}")
        say("         This code covers every game and ruling so far. Publish it with the results.")
    if (reading.public / layout.REPORT).exists():
        say(f"Report:  {reading.public / layout.REPORT}")
    say(f"Replays: {reading.public / layout.REPLAYS}")
    say(f"Browse:  pitspit serve {quoted_path(reading.folder)}")


def standings_text(standings: Standings, folder: str | None = "DIR") -> str:
    """Return the standings with all of their remarks.

    `folder` is the results folder as the suggested commands name it. With None, no command is suggested.
    """
    top_places, commands = remarks.top_text(standings, folder)
    notes = [wrapped(text) for text in _notes(standings) if text]
    parts = [
        wrapped(_introduction(standings)),
        standings_table(standings),
        "\n  ".join([wrapped(top_places), *commands]),
        _playoff_scores(standings),
        _head_to_head_table(standings),
        "\n".join(notes),
    ]
    return "\n\n".join(part for part in parts if part)


def _introduction(standings: Standings) -> str:
    record = standings.record
    title = standings.game.title()
    if record.name:
        title = f"{record.name}, {title}"
    if standings.games < standings.games_scheduled:
        played = f"{standings.games:,} of {standings.games_scheduled:,} games so far"
    else:
        played = counted(standings.games, "game")
    if len(record.all_legs) > 1:
        played += f" in {len(record.all_legs)} legs (sets of games)"
    meaning = "the share of games won" if standings.top_score == 1 else "the average points in a game"
    return f"{title}: {played}. The score is {meaning}."


def _notes(standings: Standings) -> Iterator[str]:
    """Yield the remarks that go below the tables. Some of them may be empty."""
    record = standings.record
    yield remarks.field_text(standings)
    for ruling in record.rulings:
        text = f"{remarks.ruling_text(ruling)} {ruling.reason}"
        if isinstance(ruling, Disqualification | Removal) and record.disqualified.get(ruling.bot) is ruling:
            games = standings.games_uncounted_by_disqualifying(ruling.bot)
            text += f"\n{counted(games, 'game')} stopped counting."
        yield text
    for bot, reason in standings.left_out:
        yield f"Left out: {bot}. {reason}"
    yield remarks.uncounted_text(standings)
    for warning in remarks.warnings(standings):
        yield f"Warning: {warning}"


def standings_table(standings: Standings) -> str:
    """Return the table of standings, made to fit the terminal.

    The bots' hashes and authors go in a second table if the first has no room for them.
    """
    score_columns = _score_columns(standings)
    has_authors = any(row.author not in ("", "pitspit") for row in standings.rows)
    if not standings.has_submissions and not has_authors:
        return _fitted_table(standings, score_columns, _OPTIONAL_COLUMNS)

    author_columns: Columns = {"SHA-256": lambda row: row.sha256[:12], "Author": lambda row: row.author[:30]}
    whole_table = _table(standings, score_columns | author_columns)
    if fits_terminal(whole_table):
        return whole_table
    score_table = _fitted_table(standings, score_columns, _OPTIONAL_COLUMNS)
    author_table = _fitted_table(standings, {"Bot": score_columns["Bot"], **author_columns}, ["Author"])
    return f"{score_table}\n\n{author_table}"


def _score_columns(standings: Standings) -> Columns:
    def score(value: float) -> str:
        return remarks.score_text(standings, value)

    def gap_to_best(row: Standing) -> str:
        gap = standings.gaps.get(row.bot)
        return remarks.gap_text(standings, gap) if gap else ""

    columns: Columns = {
        "#": lambda row: row.rank_for_place,
        "Move": remarks.move_text,
        "Bot": lambda row: _name_and_role(standings, row),
        "Games": lambda row: f"{row.games:,}",
        "Score": lambda row: score(row.score),
        "95% interval": lambda row: f"{score(row.low)} to {score(row.high)}",
        "Behind the best": gap_to_best,
        "Could be": remarks.rank_range,
        "Elo": lambda row: remarks.rating_text(row.rating),
        "Elo interval": _rating_interval,
        "Strikes": lambda row: row.strikes,
        "Forfeits": lambda row: row.forfeits,
        "Mean/max ms": lambda row: f"{row.mean_thinking_ms:.1f}/{row.max_thinking_ms:.0f}",
    }
    if standings.ladder:
        del columns["Could be"]  # This and "Move" go by score, and a ladder's places go by rating.
    else:
        del columns["Elo interval"]
    if standings.ladder or not remarks.has_moves(standings):
        del columns["Move"]
    if standings.gaps:
        del columns["Elo"]
    else:
        del columns["Behind the best"]
    return columns


def _rating_interval(row: Standing) -> str:
    assert isinstance(row, LadderStanding)
    interval = f"{remarks.rating_text(row.rating_low)} to {remarks.rating_text(row.rating_high)}"
    return f"{interval} (provisional)" if row.provisional else interval


def _name_and_role(standings: Standings, row: Standing) -> str:
    if row.house:
        return f"{row.bot} (house)"
    if row.bot in standings.opponents:
        return f"{row.bot} (opponent)"
    return row.bot


def _table(standings: Standings, columns: Columns) -> str:
    best_first = sorted(standings.rows, key=lambda row: row.rank_for_place)
    rows = [_cells(row, columns) for row in best_first]
    left_aligned = [index for index, title in enumerate(columns) if title in _LEFT_ALIGNED_COLUMNS]
    return format_table(list(columns), rows, left=left_aligned)


def _cells(row: Standing, columns: Columns) -> list[object]:
    cells = []
    for title, cell_of in columns.items():
        if row.games or title in _COLUMNS_KNOWN_WITHOUT_GAMES:
            cells.append(cell_of(row))
        else:
            cells.append("-")
    return cells


def _fitted_table(standings: Standings, columns: Columns, optional_columns: Sequence[str]) -> str:
    """Return a table that fits the terminal. First drop optional columns, and then shorten long names."""
    columns = dict(columns)
    for title in optional_columns:
        if not fits_terminal(_table(standings, columns)):
            columns.pop(title, None)
    excess_width = text_width(_table(standings, columns)) - terminal_width()
    if excess_width > 0:
        full_name = columns["Bot"]
        longest_name = max(cell_len(str(full_name(row))) for row in standings.rows)
        columns["Bot"] = lambda row: _shorten_name(str(full_name(row)), longest_name - excess_width)
    return _table(standings, columns)


def _shorten_name(name: str, max_width: int) -> str:
    """Cut the middle out of a long name. The end stays, because versions of a bot differ there."""
    if cell_len(name) <= max_width:
        return name
    start_width = max_width // 2
    end_width = max_width - start_width - 1
    start = set_cell_size(name, start_width)
    reversed_end = set_cell_size(name[::-1], end_width)
    return f"{start}…{reversed_end[::-1]}"


def _playoff_scores(standings: Standings) -> str:
    """Return a line for each pair of the playoff, or nothing if there is no playoff."""
    if standings.playoff is None:
        return ""
    lines = []
    for duel in standings.playoff.duels:
        first_bot, second_bot = duel.bots
        games = f"won {duel.wins:,}, lost {duel.losses:,}, tied {duel.ties:,}"
        lines.append(wrapped(f"{first_bot} against {second_bot}: {games}; {remarks.duel_verdict(duel)}."))
    return "\n".join(lines)


def _head_to_head_table(standings: Standings) -> str:
    """Return how each bot did against each other bot, or nothing if no two have met."""
    if not any(standings.head_to_head.values()):
        return ""
    names = [row.bot for row in standings.rows]
    rows = []
    for number, (name, shares) in enumerate(standings.head_to_head.items(), start=1):
        cells = [percent(shares[opponent]) if opponent in shares else "-" for opponent in names]
        rows.append([number, name, *cells])
    column_numbers = [str(number) for number in range(1, len(names) + 1)]
    table = format_table(["", "", *column_numbers], rows, left=(1,))
    if not fits_terminal(table):
        return wrapped("The head-to-head table is too wide for this window. The report and --json have it.")
    caption = wrapped(f"{remarks.head_to_head_text(standings)}:")
    return f"{caption}\n{table}"
