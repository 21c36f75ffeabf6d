"""Rosters, in the shapes that spreadsheets and gradebooks save. All the names are invented."""

import csv
import shlex

import pytest

from referee.common.errors import InputError
from referee.hosting.class_list import read_roster
from tests.commands import pitspit, pitspit_json

CANVAS = (
    "Student,ID,SIS User ID,SIS Login ID,Section,Quiz 1 (71)\r\n"
    ",,,,,Manual Posting\r\n"
    "    Points Possible,,,,,10.00\r\n"
    '"Okafor, Ada",11,0071,ada@example.org,CS1,9.00\r\n'
    '"Lind, Bo",12,0072,bo@example.org,CS1,8.00\r\n'
    '"Student, Test",13,,4f9a,CS1,\r\n'
)
MOODLE = (
    '"First name","Last name","ID number",Institution,Department,"Email address","Course total (Real)"\n'
    "Ada,Okafor,71,,,ada@example.org,-\nBo,Lind,72,,,bo@example.org,80.00\n"
)
GOOGLE_CLASSROOM = (
    "Last Name,First Name,Email Address,Essay\nDate,,,3 Mar\nPoints,,,100\nClass average,,,75\n"
    "Okafor,Ada,ada@example.org,80\nLind,Bo,bo@example.org,70\n"
)
GOOGLE_FORMS = (
    '"Timestamp","Username","What is your name?","Anything else?"\n'
    '"2027/01/05 9:00:00 AM GMT","ada@example.org","Ada Okafor","Two lines,\nwith a comma"\n'
    '"2027/01/05 9:05:00 AM GMT","bo@example.org","Bo Lind",""\n'
)
GITHUB_CLASSROOM = """\
"identifier","github_username","github_id","name"
"Ada Okafor","ada-o","501","Ada"
"Bo Lind","","",""
"""
PEOPLE = ["Ada Okafor", "Bo Lind"]


@pytest.fixture
def read(tmp_path):
    """Return a function that gives the names in a roster with this content."""

    def names_in(content, columns=(), skip=()):
        path = tmp_path / "class.csv"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return list(read_roster(path, columns, skip).rows_by_name)

    return names_in


@pytest.fixture
def invite(tmp_path):
    """Return a function that runs `invite` on a roster with this text."""

    def run(text, *flags, **expected):
        (tmp_path / "class.csv").write_text(text)
        return pitspit("invite", "cup", "--roster", "class.csv", *flags, cwd=tmp_path, **expected)

    return run


@pytest.mark.parametrize(
    "content",
    [
        'name,email\nAna Núñez,a@x\n"Doe, Jo",j@x\n',
        "Class 4b;;\r\n;;\r\nID;NAME ;Mail\r\n1; Ana\xa0Núñez ;a\r\n;;\r\n2;Doe, Jo;j\r\n".encode(
            "utf-8-sig"
        ),
        "Team_Name\tGroup\nAna Núñez\t1\nDoe, Jo\t2".encode("utf-16"),
        'sep=,\nFirst name,Last name\nAna,Núñez\n"Doe,",Jo\n',
        "```csv\nName\nAna Núñez\nDoe, Jo\n```",
        'Ana Núñez\n\n"Doe, Jo"\n',
        'Students\nName,Email\nAna Núñez,a@example.org\n"Doe, Jo" ,j@example.org\n',
        "Students\nName\nAna Núñez\nDoe, Jo\n",
        "Spring cup\n\nTeam\nAna Núñez\nDoe, Jo\n",
        'Course:,CS1\nName,Role\nAna Núñez,Student\n"Doe, Jo",Student\n',
        'Name,Team\nAna Núñez,Red\n"Doe, Jo",Red\n',
        'Team,Student\nAna Núñez,a\n"Doe, Jo",b\n',
        'Team,Member\nAna Núñez,a\n"Doe, Jo",b\nana núñez,c\n',
        "Username;Mark\nAna Núñez;1\nDoe, Jo;2\n",
    ],
)
def test_a_roster_that_is_clear_just_works(read, content):
    assert read(content) == ["Ana Núñez", "Doe, Jo"]


def test_a_name_that_only_begins_like_a_total_is_a_name(read):
    names = ["Max", "Total Recall", "Mean Machine", "Count Zero", "42", "M@x"]
    assert read("\n".join(["team", *names])) == names


@pytest.mark.parametrize(
    ("content", "flags", "names"),
    [
        (MOODLE, None, PEOPLE),
        (CANVAS, "as the message says", ["Okafor, Ada", "Lind, Bo"]),
        (GOOGLE_CLASSROOM, "as the message says", PEOPLE),
        (GOOGLE_FORMS, ["--column", "what is your name?"], PEOPLE),
        (GOOGLE_FORMS, ["--column", "Username"], ["ada@example.org", "bo@example.org"]),
        (GITHUB_CLASSROOM, ["--column", "identifier"], PEOPLE),
    ],
)
def test_what_the_usual_systems_export(invite, content, flags, names):
    if flags is not None:
        refusal = invite(content, status=2).stderr
        assert "--column" in refusal
    if flags == "as the message says":
        flags = shlex.split(refusal.partition("add: ")[2].splitlines()[0])
    done = invite(content, *flags or [], "--csv")
    assert [row["name"] for row in csv.DictReader(done.stdout.splitlines())] == names
    assert "more than once" not in done.stderr


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("ana,a@x\nbo,b@x", r'(?s)none is headed.*"a@x": "b@x".*--column'),
        ("Nom;Rôle\nAda;Student\nBo;Student", "line 2, which may not be a heading"),
        ("Ada\nTeam\nBo", "line 2, which may not be a heading"),
        ("Students\nNom,Classe\nAda,4b", "only one heading"),
        ("Team,Student\nRed,Ada\nRed,Bo", "both teams and people"),
        ("Username,Nickname\ns1,Ada", "more than one column of names"),
        ("Name,Name\nAda,Okafor", "heading twice"),
        ("name\nAda <ada@example.org>", "email addresses"),
        ("ada@example.org\nbo@example.org", "email addresses"),
        ("name\n", "no names"),
        ("\n,,\n", "no names"),
        ("name,mail\n,a@x\nbo,b", "(?s)line 2 has no name.*--skip a@x"),
        ("name,paid\nAda,1\nTotal:,1", "(?s)line 3.*--skip Total:"),
        ("id,name\n1,Ada\nTotal,1", "line 3"),
        ("name,id\nAda,1\nname,id\nBo,2", "line 3"),
        ("Class 4b\nAda\nBo", "--skip 'Class 4b'"),
        ("Spring cup\n\nAda\nBo", "--skip 'Spring cup'"),
        ("name,id\nAda,1\nBo,2\nAda,3", "line 2 and line 4 both have the name.*change one name"),
        ('name,note\nAda,"late\nBo,\n', "line 2 has .* a quote"),
        ('name,note\nAda,"late\nBo,"ill\nCy,\n', "line 2 has .* a quote"),
        ("name" + ",x" * 1000, "more than 1,000 columns"),
        (b"name\nN\xfa\xf1ez", "CSV UTF-8"),
    ],
)
def test_a_roster_in_doubt_names_the_cause(read, content, cause):
    with pytest.raises(InputError, match=cause):
        read(content)


def test_columns_are_joined_and_a_flag_that_matches_nothing_is_refused(read):
    text = "Nom;Prénom\nOkafor;Ada\nLind;Bo\n"
    assert read(text, ["prénom", "NOM"]) == PEOPLE
    assert read(text, ["Prénom"], ["bo"]) == ["Ada"]
    with pytest.raises(InputError, match=r'(?s)no row with the heading "Name".*"Prénom": "Ada", "Bo"'):
        read(text, ["Name"])
    with pytest.raises(InputError, match='no row with the name "Cy"'):
        read(text, ["Prénom"], ["Cy"])


def test_a_roster_again_invites_only_those_who_are_new_and_a_bad_one_nobody(invite):
    assert invite("name\nana\nbo").stdout.count("/signin#") == 2
    assert "The names cy and CY look too much alike" in invite("name\ncy\nCY", status=2).stderr
    assert "128 entrants" in invite("\n".join(f"e{number}" for number in range(127)), status=2).stderr
    again = invite("name\nAna\nbo\ncy").stdout
    assert again.count("/signin#") == 1 and "keep the tokens that they have: ana and bo." in again


def test_a_roster_again_knows_a_renamed_entrant_and_warns_of_a_changed_row(invite, tmp_path):
    invite("name,id\nAda Okafor,1\nBo,2")
    pitspit("entrants", "rename", tmp_path / "cup", "Ada Okafor", "Ace")
    again = invite("name,id\nAda Okafor,1\nBo,3")
    assert "keep the tokens that they have: Ace and Bo." in again.stdout
    assert "columns have changed for Bo." in again.stderr
    rows = csv.DictReader(pitspit("entrants", "list", tmp_path / "cup", "--csv").stdout.splitlines())
    assert [(row["name"], row["roster name"], row["id"]) for row in rows] == [
        ("Ace", "Ada Okafor", "1"),
        ("Bo", "Bo", "3"),
    ]


def test_a_dry_run_prints_the_names_and_changes_nothing(invite, tmp_path):
    assert "Ada Okafor\nBo Lind\nNothing was changed." in invite(MOODLE, "--dry-run", "--organiser").stdout
    assert not (tmp_path / "cup").exists()
    pitspit("invite", tmp_path / "cup", "Bo Lind")
    before = pitspit_json("entrants", "list", tmp_path / "cup")
    assert "1 entrant would get a new link" in invite(MOODLE, "--dry-run").stdout
    assert pitspit_json("entrants", "list", tmp_path / "cup") == before


def test_a_mail_merge_has_a_row_for_each_member_of_a_team_and_no_formula(invite):
    done = invite("Team,Mail,=Note\n=Red,a@example.org,@x\nBlue,b@example.org,\n=red,c@example.org,", "--csv")
    heading, first, second, third = csv.reader(done.stdout.splitlines())
    assert heading == ["name", "link", "Team", "Mail", "'=Note"]
    assert [first[0], *first[2:]] == ["'=Red", "'=Red", "a@example.org", "'@x"]
    assert (second[:2], second[3]) == (first[:2], "c@example.org") and third[1] != first[1]
