import pytest

from referee.bots.builds.requirements import find_outside_path, prepare_requirements
from referee.common.errors import BotFilesError
from tests.bots.bot_files import write_files


def prepared_lines(folder, text, **others):
    """Prepare a requirements.txt with this text, and return its lines without blanks and comments."""
    prepare_requirements(write_files(folder, {"requirements.txt": text, **others}))
    return [line for line in (folder / "requirements.txt").read_text().splitlines() if line[:1] not in "#"]


@pytest.mark.parametrize(
    "lines",
    [
        "# Editable install with no version control (pitspit==0.1.0)\n-e /home/a/download",
        "# Editable Git install with no remote (pitspit==0.1.0)\r\n-e c:\\users\\a\\cards",
        "# Editable Git install with either a deleted local remote (pitspit==0.1.0)\n# '/a'\n-e /b",
        "-e git+ssh://git@example.org/a.git@1#egg=pitspit",
        "-e file:///home/a/pitspit-main",
        "--editable=../pitspit/",
        "pitspit @ file:///home/a/cards",
        "pitspit==0.1.0 \\\n  --hash=sha256:1 \\\n  --hash=sha256:2",
    ],
)
def test_pitspit_is_taken_out_however_it_was_frozen(tmp_path, lines):
    others = ["-e ./own/pitspit", "-e /home/a/pitspit-tools", "pitspit-tools==1"]
    assert prepared_lines(tmp_path, "\n".join(["tiny", lines, *others])) == ["tiny", *others]


def test_included_files_are_prepared_too_if_they_are_the_bots(tmp_path):
    outside = write_files(tmp_path, {"outside.txt": "pitspit"}) / "outside.txt"
    files = {"more/a.txt": "-r b.txt\n-r ../requirements.txt", "more/b.txt": "pitspit\ntiny"}
    prepared_lines(tmp_path / "bot", f"-r more/a.txt\n-r ../outside.txt\n-r {outside}\n-r missing", **files)
    assert ((tmp_path / "bot/more/b.txt").read_text(), outside.read_text()) == ("\ntiny\n", "pitspit")


def test_too_many_included_files(tmp_path):
    with pytest.raises(BotFilesError, match="limit of 20 files"):
        prepared_lines(tmp_path, "-r 0", **{str(number): f"-r {number + 1}" for number in range(20)})


@pytest.mark.parametrize(
    ("line", "is_local"),
    [("a @ file:///croot/a/work", True), ("-e /home/a/b", True), ("./wheels/a.whl", False), ("a>1", False)],
)
def test_a_path_on_the_authors_machine_is_found(tmp_path, line, is_local):
    prepared_lines(tmp_path, f"tiny\n{line}")
    assert find_outside_path(tmp_path / "requirements.txt") == (line if is_local else None)
