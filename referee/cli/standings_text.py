"""Standings for a terminal."""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from rich.cells import cell_len, set_cell_size

from referee.cli.terminal.output import columns, fits, say, say_json, width, wrapped
from referee.common.files import quoted_path
from referee.common.text import counted, percent
from referee.tournament.record import layout
from referee.tournament.record.chain import Disqualification
from referee.tournament.standings import remarks
from referee.tournament.standings.export import standings_json
from referee.tournament.standings.standings import Standing, Standings
from referee.tournament.storage.reading import read_folder

# What a narrow terminal goes without, first to last.
_DISPENSABLE = (
    "Mean/max ms",
    "Strikes",
    "Games",
    "95% interval",
    "Forfeits",
    "Move",
    "Elo",
)
_ALWAYS_KNOWN = ("Bot", "Games", "Author", "SHA-256")
_WORDS = ("Bot", "Could be", "Author", "SHA-256")

Cells = dict[str, Callable[[Standing], object]]


def standings_text(standings: Standings, folder: str | None = "DIR") -> str:
    record, played = standings.record, counted(standings.games, "game")
    if standings.games < standings.games_scheduled:
        played = f"{standings.games:,} of {standings.games_scheduled:,} games so far"
    legs = f" in {len(record.legs)} legs" * (len(record.legs) > 1)
    meaning = "the share of games won" if standings.top_score == 1 else "mean points a game"
    title = f"{record.name}, " * bool(record.name) + standings.game.title()
    top, commands = remarks.top_text(standings, folder)
    parts = [
        wrapped(f"{title}: {played}{legs}. The score is {meaning}."),
        standings_table(standings),
        "\n  ".join([wrapped(top), *commands]),
        _playoff_tally(standings),
        _head_to_head(standings),
        "\n".join(map(wrapped, filter(None, _notes(standings)))),
    ]
    return "\n\n".join(filter(None, parts))


def _notes(standings: Standings) -> Iterator[str]:
    record = standings.record
    yield remarks.field_text(standings)
    for ruling in record.rulings:
        lost = ""
        if isinstance(ruling, Disqualification) and record.out.get(ruling.bot) is ruling:
            lost = f"\n{counted(standings.games_lost_to(ruling.bot), 'game')} stopped counting."
        yield f"{remarks.ruling_text(ruling)} {ruling.reason}{lost}"
    yield from (f"Left out: {bot}. {reason}" for bot, reason in standings.left_out)
    yield remarks.uncounted_text(standings)
    yield from (f"Warning: {warning}" for warning in remarks.warnings(standings))


def standings_table(standings: Standings) -> str:
    def score(value: float) -> str:
        return remarks.score_text(standings, value)

    cells: Cells = {
        "#": lambda row: row.rank,
        "Move": remarks.move_text,
        "Bot": lambda row: _name_and_role(standings, row),
        "Games": lambda row: f"{row.games:,}",
        "Score": lambda row: score(row.score),
        "95% interval": lambda row: f"{score(row.low)} to {score(row.high)}",
        "Behind the best": lambda row: (
            remarks.gap_text(standings, gap) if (gap := standings.gaps.get(row.bot)) else ""
        ),
        "Could be": remarks.rank_range,
        "Elo": lambda row: f"{round(row.rating):+}",
        "Strikes": lambda row: row.strikes,
        "Forfeits": lambda row: row.forfeits,
        "Mean/max ms": lambda row: f"{row.mean_thinking_ms:.1f}/{row.max_thinking_ms:.0f}",
    }
    if not remarks.has_moves(standings):
        del cells["Move"]
    del cells["Elo" if standings.gaps else "Behind the best"]
    if standings.has_submissions or any(row.author not in ("", "pitspit") for row in standings.rows):
        origins: Cells = {"SHA-256": lambda row: row.sha256[:12], "Author": lambda row: row.author[:30]}
        if fits(whole := _fitted(standings, cells | origins, ())):
            return whole
        apart = _fitted(standings, {"Bot": cells["Bot"], **origins}, ["Author"])
        return f"{_fitted(standings, cells, _DISPENSABLE)}\n\n{apart}"
    return _fitted(standings, cells, _DISPENSABLE)


def _name_and_role(standings: Standings, row: Standing) -> str:
    if row.house:
        return f"{row.bot} (house)"
    if row.bot in standings.opponents:
        return f"{row.bot} (opponent)"
    return row.bot


def _playoff_tally(standings: Standings) -> str:
    """Return a line for each pair of the playoff, or nothing if there is no playoff."""
    if standings.playoff is None:
        return ""
    lines = []
    for duel in standings.playoff.duels:
        one, other = duel.bots
        games = f"won {duel.wins:,}, lost {duel.losses:,}, tied {duel.ties:,}"
        lines.append(wrapped(f"{one} against {other}: {games}; {remarks.duel_verdict(duel)}."))
    return "\n".join(lines)


def _fitted(standings: Standings, cells: Cells, dispensable: Sequence[str]) -> str:
    """Columns go first, and then the middles of long names. With none to spare, it is left as it is."""

    def table() -> str:
        rows = [
            [cell(row) if row.games or title in _ALWAYS_KNOWN else "-" for title, cell in cells.items()]
            for row in standings.rows
        ]
        return columns(list(cells), rows, left=[at for at, title in enumerate(cells) if title in _WORDS])

    for title in dispensable:
        if not fits(table()):
            cells.pop(title, None)
    if dispensable and (excess := max(map(cell_len, table().split("\n"))) - width()) > 0:
        name = cells["Bot"]
        room = max(cell_len(str(name(row))) for row in standings.rows) - excess
        cells["Bot"] = lambda row: _shortened(str(name(row)), room)
    return table()


def _shortened(name: str, room: int) -> str:
    """The end stays, since versions differ there."""
    if cell_len(name) <= room:
        return name
    return f"{set_cell_size(name, room // 2)}…{set_cell_size(name[::-1], room - room // 2 - 1)[::-1]}"


def _head_to_head(standings: Standings) -> str:
    names = [row.bot for row in standings.rows]
    if not any(standings.head_to_head.values()):
        return ""
    rows = [
        [number, name, *(percent(shares[other]) if other in shares else "-" for other in names)]
        for number, (name, shares) in enumerate(standings.head_to_head.items(), start=1)
    ]
    table = columns(["", "", *map(str, range(1, len(names) + 1))], rows, left=(1,))
    if not fits(table):
        return wrapped("The head-to-head table is too wide for here. The report and --json have it.")
    return wrapped(f"{remarks.head_to_head_text(standings)}:") + f"\n{table}"


def show_results(folder: Path, as_json: bool, *, with_places: bool = True) -> None:
    reading = read_folder(folder)
    standings = reading.standings
    record, digest = standings.record, standings.record.legs[0].digest
    if as_json:
        return say_json({**standings_json(standings), "digest": digest, "folder": str(reading.folder)})
    say(standings_text(standings, quoted_path(reading.folder) if reading.has_private else None))
    if with_places:
        say(f"\nDigest:  {digest}" if digest and len(record.legs) == 1 else "")
        if record.is_over:
            say(f"Head:    {record.head}")
        if (reading.public / layout.REPORT).exists():
            say(f"Report:  {reading.public / layout.REPORT}")
        say(f"Replays: {reading.public / layout.REPLAYS}")
        say(f"Browse:  pitspit serve {quoted_path(reading.folder)}")
