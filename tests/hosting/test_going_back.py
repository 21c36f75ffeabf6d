"""Versions: which uploads are the same version, and what going back to an earlier one does."""

import pytest

from referee.hosting import uploads
from referee.hosting.build_cleanup import delete_old_builds
from referee.hosting.database import SCHEMA_VERSION, ContestDatabase
from tests.golden.test_version_1_events import unpacked
from tests.hosting.checked import GREEDY, accept, checking, contest_file, zipped
from tests.hosting.served import check_next, serving

WARNING = "If you go back, it is checked again as a new version."
# Each build of this bot prints a different line.
STAMPED = {"script": "print(open('stamp').read())\n" + GREEDY, "build": "echo BUILD $(date +%s%N) > stamp"}


def go_back(client, upload):
    """Press ana's button beside this upload, and return the status."""
    return client.ask(f"/uploads/{upload}/choose", "ana", {}).status


def build_in(upload):
    """Return the line of an upload's log that says which build was checked."""
    (line,) = {line for line in upload["log"].splitlines() if line.startswith("BUILD")}
    return line


def test_going_back_counts_against_the_daily_limit_and_a_double_click_counts_once(tmp_path):
    with serving(tmp_path, 'game = "spit"\n[contest]\nuploads_per_day = 4') as client:
        for text in "ab":
            client.upload("ana", text)
            check_next(client.contest)
        assert [go_back(client, upload) for upload in (1, 1, 2, 2, 1)] == [303, 303, 303, 303, 429]
        assert uploads.games_by_upload(client.contest) == {2: ["spit"]}
        assert "limit of 4 uploads a day" in client.upload("ana", "c").json["error"]
        assert client.upload("bo", "c").status == 201


def test_the_stamp_changes_with_the_chosen_entries_and_not_with_the_queue(tmp_path):
    with serving(tmp_path, 'game = "spit"') as client:
        database = client.contest.database
        stamps = [uploads.choices_stamp(database)]
        for text in "ab":
            client.upload("ana", text)
            check_next(client.contest)
            stamps.append(uploads.choices_stamp(database))
        go_back(client, 1)
        stamps.append(uploads.choices_stamp(database))
        assert len(set(stamps)) == 4
        client.upload("ana", "broken")
        check_next(client.contest, games=())
        assert uploads.choices_stamp(database) == stamps[-1]
        assert list(uploads.entries_by_upload(database, "ana")) == [1, 2]


@pytest.mark.parametrize("name", ["contest", "hosted"])
def test_an_older_database_is_migrated_and_keeps_its_versions(tmp_path, name):
    folder = unpacked(name, tmp_path, "v2-events")
    for _ in range(2):
        database = ContestDatabase(folder)
        assert database.version == SCHEMA_VERSION and uploads.choices_stamp(database) == 0
    ((number, entry),) = uploads.entries_by_upload(database, "ana").items()
    upload = uploads.find_upload(database, number)
    assert entry.upload == 0 and entry in uploads.chosen_entries(database, "spit")
    assert not upload.build_deleted and uploads.version_of(database, upload, entry) == entry


@pytest.mark.slow
def test_a_file_is_the_same_version_until_its_build_is_deleted(tmp_path):
    files = [zipped(tmp_path, **STAMPED, number=str(number)) for number in range(4)]
    with checking(tmp_path, contest_file()) as client:
        database = client.contest.database
        first, second, again = [accept(client, "ana", files[number]) for number in (0, 1, 0)]
        versions = uploads.entries_by_upload(database, "ana")
        assert [entry.upload for entry in versions.values()] == [1, 2, 1] and versions[3] == versions[1]
        assert build_in(again) == build_in(first)
        assert go_back(client, 2) == 303 and uploads.chosen_entries(database, "spit") == [versions[2]]

        accept(client, "ana", files[2])
        delete_old_builds(client.contest)
        assert WARNING not in client.ask("/me", "ana").text
        accept(client, "ana", files[3])
        delete_old_builds(client.contest)
        assert [upload.id for upload in uploads.uploads_of(database, "ana") if upload.build_deleted] == [2]
        assert client.ask("/me", "ana").text.count(WARNING) == 1

        assert [go_back(client, 2), go_back(client, 2)] == [303, 303]
        rebuilt = client.checked("ana", 6)
        assert len(uploads.counted_times(database, "ana", since=0)) == 7
        (playing,) = uploads.chosen_entries(database, "spit")
        assert (playing.upload, playing.sha256) == (6, versions[2].sha256)
        assert build_in(rebuilt) != build_in(second)
