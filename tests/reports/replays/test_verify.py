"""`replay verify` and the proof, on a real tournament's files."""

import gzip
import hashlib
import json
import re
import shutil

import pytest
from google.protobuf.message import Message
from hypothesis import given, settings
from hypothesis import strategies as st

from pitspit_sdk._wire import replay_pb2
from referee.common.errors import InputError
from referee.common.files import file_sha256
from referee.tournament.record.chain import Chain, LegBegun, LegEnded
from referee.tournament.record.layout import replay_name
from referee.tournament.verify.proof import verify_file, verify_folder
from tests.commands import pitspit, pitspit_json
from tests.games.test_replay_file import changed
from tests.misbehaving import misbehaving

SEEDED = settings(max_examples=200, deadline=None, derandomize=True, database=None)
DERIVED = ("seat", "question_id", "ruling", "cause", "bank_us", "stamp_us")


@pytest.fixture(scope="module")
def events(tmp_path_factory):
    """By game: public/ alone, and the two values that the run printed."""
    folder, found = tmp_path_factory.mktemp("events"), {}
    bot = misbehaving(folder, "empty", "stdio")
    for game, flags in (("pits", ("--deals", 1, "--set", "rules.rounds=2")), ("spit", ("--deals", 2))):
        done = pitspit("tournament", game, bot, "greedy", "--in-process", "--out", folder / game, *flags)
        commitment = re.search(r"Commitment: (\w+)", done.stderr)[1]
        digest = re.search(r"Digest: +(\w+)", done.stdout)[1]
        found[game] = (shutil.move(folder / game / "public", folder / f"{game}-public"), commitment, digest)
    return found


@pytest.fixture
def event(events, tmp_path):
    public, commitment, digest = events["spit"]
    return shutil.copytree(public, tmp_path / "public"), commitment, digest


def rewrite_manifest(public):
    """Cover one's tracks, as an organiser who has not yet published the digest can."""
    files = [public / "event.json", *sorted(public.rglob("*.replay"))]
    lines = (
        f"{hashlib.sha256(path.read_bytes()).hexdigest()}  {path.relative_to(public)}\n" for path in files
    )
    (public / "manifest.txt").write_text("".join(lines))
    commitment, digest = (file_sha256(public / name) for name in ("event.json", "manifest.txt"))
    chain = Chain().plus(LegBegun(commitment=commitment, at="")).plus(LegEnded(digest=digest, at=""))
    (public / "chain.jsonl").write_bytes(chain.text)
    (public / "commitment.txt").write_text(commitment)


def edit(path, change):
    path.write_bytes(changed(path.read_bytes(), change))


def problems(public, commitment=None, digest=None):
    return [found.problem for found in verify_folder(public, commitment, digest).problems]


@pytest.mark.parametrize(("game", "games"), [("pits", 5), ("spit", 4)])
def test_public_alone_verifies_against_the_published_values(events, game, games):
    public, commitment, digest = events[game]
    done = pitspit("replay", "verify", public, "--commitment", commitment.upper(), "--digest", digest)
    assert f"Verified {games} games" in done.stdout
    assert "commitment matches" in done.stdout and "digest matches" in done.stdout
    one = pitspit_json(
        "replay", "verify", public / replay_name(1), "--manifest", public / "manifest.txt", "--digest", digest
    )
    assert (one["verified"], one["commitment"]) == (True, commitment)


@SEEDED
@given(st.data())
def test_a_changed_derived_field_is_named_by_its_entry(events, data):
    public = events[data.draw(st.sampled_from(["pits", "spit"]))][0]
    message = replay_pb2.Replay.FromString(gzip.decompress((public / replay_name(0)).read_bytes()))
    index, name = data.draw(st.integers(0, len(message.entries) - 1)), data.draw(st.sampled_from(DERIVED))
    old = getattr(message.entries[index], name)
    values = st.integers(1, 4) if name in ("ruling", "cause") else st.integers(0, old + 5)
    setattr(message.entries[index], name, data.draw(values.filter(lambda value: value != old)))
    (path := public.parent / "changed").write_bytes(gzip.compress(message.SerializeToString()))
    (found,) = verify_file(path, None, None, None).problems
    assert found.move == index + 1


def another(value):
    if isinstance(value, bytes):
        return value[::-1]
    if isinstance(value, str):
        return value + "~"
    return not value if isinstance(value, bool) else value + 1


def leaves(message):
    for field, value in message.ListFields():
        items = value if field.is_repeated else [value]
        for index, item in enumerate(items):
            if isinstance(item, Message):
                yield from leaves(item)
            else:
                yield message, field, index


@SEEDED
@given(st.data())
def test_any_changed_field_is_caught_against_the_manifest(events, data):
    public = events[data.draw(st.sampled_from(["pits", "spit"]))][0]
    message = replay_pb2.Replay.FromString(gzip.decompress((public / replay_name(0)).read_bytes()))
    by_field = {}
    for leaf in leaves(message):
        by_field.setdefault(leaf[1].full_name, []).append(leaf)
    candidates = by_field[data.draw(st.sampled_from(sorted(by_field)))]
    owner, field, index = candidates[data.draw(st.integers(0, len(candidates) - 1))]
    old = getattr(owner, field.name)[index] if field.is_repeated else getattr(owner, field.name)
    new = another(old)
    if field.is_repeated:
        getattr(owner, field.name)[index] = new
    else:
        setattr(owner, field.name, new)
    (path := public.parent / "changed").write_bytes(gzip.compress(message.SerializeToString()))
    try:
        found = verify_file(path, public / "manifest.txt", None, None).problems
    except InputError:
        return  # no longer a well-formed replay
    assert "not the official replay" in found[-1].problem


def test_a_changed_score_is_named(event):
    path = event[0] / replay_name(0)
    edit(path, lambda replay: replay.scores.reverse())
    done = pitspit("replay", "verify", path, status=1)
    assert re.search(r"seat 0's score is given as [01], but the rules give [01]", done.stdout)


@pytest.mark.parametrize(
    ("change", "problem"),
    [
        (lambda replay: replay.entries.pop(), "is missing"),
        (lambda replay: replay.entries.append(replay.entries[-1]), "already over"),
        (lambda replay: setattr(replay.entries[0], "charged_us", 10**9), "was measured"),
        (lambda replay: replay.entries[0].ClearField("move"), "time had not run out"),
        (lambda replay: setattr(replay, "key", bytes(32)), "does not follow from the deal's key"),
    ],
)
def test_facts_that_cannot_have_happened_are_named(event, change, problem):
    edit(path := event[0] / replay_name(0), change)
    assert problem in verify_file(path, None, None, None).problems[0].problem


def test_a_changed_game_is_caught_even_if_it_obeys_the_rules(event):
    public, commitment, digest = event
    edit(public / replay_name(2), lambda replay: setattr(replay.entries[0], "measured_us", 10**8))
    assert problems(public) == ["it was changed: its hash is not the one in the manifest"]
    rewrite_manifest(public)
    assert "not the published digest" in problems(public, commitment, digest)[0]


@pytest.mark.parametrize("covered", [False, True])
def test_a_dropped_or_added_game_is_caught(event, covered):
    public, commitment, _ = event
    (public / replay_name(3)).rename(public / replay_name(4))
    if covered:
        rewrite_manifest(public)
    dropped, added = problems(public, commitment)
    assert "game 3 was dropped" in dropped and "was added" in added


def test_a_game_on_another_deal_or_with_the_names_swapped_is_caught_by_the_commitment(event):
    public, commitment, _ = event

    def swap_names(replay):
        replay.seats[0].name, replay.seats[1].name = replay.seats[1].name, replay.seats[0].name

    def pass_for_game_0(replay):
        replay.place.game, replay.place.deal, replay.game_id = 0, 0, 1

    shutil.copyfile(public / replay_name(2), public / replay_name(0))
    edit(public / replay_name(0), pass_for_game_0)
    edit(public / replay_name(1), swap_names)
    rewrite_manifest(public)
    assert problems(public, commitment) == [
        "the event committed to another deal for game 0",
        "the event committed to another bot in some seat for game 1",
    ]


def test_a_changed_event_is_caught(event):
    public, commitment, _ = event
    path = public / "event.json"
    path.write_text(path.read_text().replace('"deals": 2', '"deals": 1'))
    assert problems(public) == ["it was changed: its hash is not the commitment in the chain"]
    rewrite_manifest(public)
    assert "not the published commitment" in problems(public, commitment)[0]


@pytest.mark.parametrize("key", ["score", "rank", "low", "rating", "strikes"])
def test_standings_that_do_not_follow_from_the_games_are_caught(event, key):
    path = event[0] / "standings.json"
    standings = json.loads(path.read_text())
    standings["standings"][1][key] += 1
    path.write_text(json.dumps(standings))
    assert problems(*event)[0].startswith(f"standings[1].{key} is ")


def test_a_changed_csv_is_caught(event):
    path = event[0] / "standings.csv"
    path.write_text(path.read_text().replace("greedy", "cheat"))
    assert "is cheat, but the games give greedy" in problems(*event)[0]


def test_without_a_manifest_replays_verify_but_nothing_is_proved(event):
    public, commitment, _ = event
    (public / "manifest.txt").unlink()
    assert "each replay was checked by itself" in pitspit("replay", "verify", public).stdout
    assert (
        "nothing can be proved"
        in pitspit("replay", "verify", public, "--commitment", commitment, status=1).stdout
    )
    assert "64 hexadecimal" in pitspit("replay", "verify", public, "--digest", "abc", status=2).stderr
