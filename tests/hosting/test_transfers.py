"""What crosses the network: compressed uploads, and pages that have not changed."""

import gzip
import hashlib
import os

import pytest

from referee.bots.packages.contents import MIB
from referee.hosting import uploads
from tests.hosting.test_uploads import refusal, served  # noqa: F401


@pytest.fixture
def client(served):  # noqa: F811
    """Return a client of a contest whose upload_mb is 2."""
    return served


def send(client, body, name="bot.zip", encoding="gzip"):
    """Upload a body that is already compressed, as ana."""
    return client.ask(f"/api/uploads?name={name}", "ana", body, Content_Encoding=encoding)


def test_a_compressed_upload_is_stored_and_hashed_as_its_content(client):
    assert client.ask("/api/me", "ana").json["upload_encodings"] == ["gzip"]
    content = os.urandom(MIB) + bytes(2 * MIB)
    assert client.upload("ana", content, "bot.zip").status == 413
    receipt = send(client, gzip.compress(content)).json
    assert (receipt["sha256"], receipt["size"]) == (hashlib.sha256(content).hexdigest(), 3 * MIB)
    assert uploads.upload_path(client.contest.database, receipt["sha256"], "bot.zip").read_bytes() == content


def test_a_file_is_the_same_upload_whether_or_not_it_is_compressed(client):
    assert client.upload("ana", b"same", "bot.zip").status == 201
    assert send(client, gzip.compress(b"same")).json["unchanged"]


def test_the_bytes_sent_and_the_decompressed_size_each_have_a_limit(client, monkeypatch):
    assert refusal(send(client, iter([gzip.compress(os.urandom(2 * MIB))]))) == (
        413,
        "The file is larger than the limit of 2 MiB. Make the bot smaller.",
    )
    monkeypatch.setattr(uploads, "MAX_ZIP_BYTES", 4 * MIB)
    for name, limit in (("bot.zip", 4), ("bot.py", 1)):
        status, message = refusal(send(client, gzip.compress(bytes(limit * MIB + 1)), name))
        assert status == 413
        assert f"decompressed, the file is larger than the limit of {limit} MiB" in message
        assert send(client, gzip.compress(bytes(limit * MIB)), name).status == 201
    assert list((client.contest.database.private / "scratch").iterdir()) == []


def test_a_damaged_or_unknown_compression_is_refused(client):
    whole = gzip.compress(b"a bot")
    wrong_checksum = whole[:-8] + bytes(4) + whole[-4:]
    for body in (b"not gzip", whole[:-1], whole + b"more", whole + whole, wrong_checksum):
        assert refusal(send(client, body)) == (
            400,
            "The file is not one complete gzip stream. Send it again.",
        )
    assert refusal(send(client, gzip.compress(b""))) == (400, "The file is empty.")
    assert send(client, whole, encoding="br").status == 415
    assert client.ask("/api/me", "ana").json["uploads"] == []


@pytest.mark.parametrize(("path", "who"), [("/", None), ("/me", "ana"), ("/organiser", "organiser")])
def test_an_unchanged_page_is_not_sent_again(client, path, who):
    tag = client.ask(path, who).getheader("ETag")
    for known in (tag, tag.removeprefix("W/"), f'"another", {tag}'):
        answer = client.ask(path, who, If_None_Match=known)
        assert (answer.status, answer.text, answer.getheader("ETag")) == (304, "", tag)


def test_a_changed_page_is_sent_again(client):
    tag = client.ask("/me", "ana").getheader("ETag")
    client.upload("ana", "a bot")
    assert client.ask("/me", "ana", If_None_Match=tag).status == 200


def test_a_known_tag_does_not_replace_signing_in(client):
    tag = client.ask("/me", "ana").getheader("ETag")
    assert client.ask("/me", If_None_Match=tag).status == 401
    assert client.ask("/me", "bo", If_None_Match=tag).status == 200
