"""`replay export --csv`: one row for each decision."""

import csv
import io
import shutil
from dataclasses import replace
from pathlib import Path

import pytest

from referee.games.replay.file import encode, read
from tests.commands import pitspit, pitspit_json
from tests.docs.pages import ROOT

GOLDEN = Path(__file__).parents[2] / "golden/v1"


def rows_of(path):
    return list(csv.DictReader(io.StringIO(pitspit("replay", "export", path, "--csv").stdout)))


@pytest.mark.parametrize("game", ["pits", "spit"])
def test_the_rows_agree_with_the_json_and_with_the_seats_view(game):
    path = GOLDEN / f"{game}.replay"
    rows = rows_of(path)
    (document,) = pitspit_json("replay", "export", path)["games"]
    moves = [move for move in document["moves"] if move["question"]]
    for row, move in zip(rows, moves, strict=True):
        seat = move["seat"]
        assert (row["file"], row["move"], row["seat"]) == (path.name, str(move["move"]), str(seat))
        assert (row["bot"], float(row["score"])) == (
            document["seats"][seat]["name"],
            document["scores"][seat],
        )
        assert len(row["legal"].split("|")) == int(row["legal_count"])
        made = move["made"]
        if made is None:
            assert (row["ruling"], row["made"]) == ("forfeit", "")
            continue
        assert row["made_type"] == made["type"] and row["made"] in row["legal"].split("|")
        if made["type"] == "meld":
            assert row["made_cards"].split() == made["cards"]
            assert set(made["cards"]) <= set(row["hand"].split())
            assert len(row["hand"].split()) == int(row[f"hand_size_{seat}"])
        elif made["type"] == "play":
            assert row["made_cards"] == made["card"] == row[f"mine_top_{row['made_stock']}"]


def test_a_folder_of_both_games_has_the_columns_of_both_and_the_docs_list_them(tmp_path):
    for game in ("pits", "spit"):
        shutil.copy(GOLDEN / f"{game}.replay", tmp_path)
    rows = rows_of(tmp_path)
    assert {(row["game"], bool(row["hand"]), bool(row["layout"])) for row in rows} == {
        ("pits", True, False),
        ("spit", False, True),
    }
    page = (ROOT / "docs/reference/export.md").read_text()
    names = {column[:-1] + "N" if column[-1].isdigit() else column for column in rows[0]}
    assert [name for name in names if f"`{name}`" not in page] == []


def test_a_name_stays_text_in_a_spreadsheet(tmp_path):
    replay = read(GOLDEN / "spit.replay")
    names = ('=HYPERLINK("x")', 'é,"\n\x1b;@y')
    seats = tuple(replace(seat, name=name) for seat, name in zip(replay.seats, names, strict=True))
    (tmp_path / "+1.replay").write_bytes(encode(replace(replay, seats=seats)))
    pitspit("replay", "export", tmp_path, "--csv", "--out", tmp_path / "table.csv")
    rows = list(csv.DictReader((tmp_path / "table.csv").read_text(encoding="utf-8").splitlines()))
    assert {row["bot"] for row in rows} == {'\'=HYPERLINK("x")', "é,\"\\n\\x1b;'@y"}
    assert rows[0]["file"] == "'+1.replay"


def test_a_bad_replay_or_both_formats_write_nothing(tmp_path):
    shutil.copy(GOLDEN / "spit.replay", tmp_path / "a.replay")
    replay = read(GOLDEN / "spit.replay")
    (tmp_path / "b.replay").write_bytes(encode(replace(replay, moves=replay.moves[:-1])))
    assert pitspit("replay", "export", tmp_path, "--csv", status=2).stdout == ""
    assert "Choose one" in pitspit("replay", "export", tmp_path, "--csv", "--json", status=2).stderr
