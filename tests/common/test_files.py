import pytest

from referee.common.errors import InputError
from referee.common.text_input import parse_toml


@pytest.mark.parametrize(
    ("text", "advice"),
    [
        ('```toml\nname = "a"\n```\n', "Delete the lines that begin with ```."),
        ("name = \u201ca\u201d\n", "Use straight quotes"),
        ('name\u00a0= "a"\n', "Type plain spaces instead."),
        ('run = "C:\\bots\\x.exe"\n', "Write paths with /"),
    ],
)
def test_a_pasted_file_is_refused_with_its_cause(text, advice):
    with pytest.raises(InputError) as refusal:
        parse_toml(text.encode(), "bot.toml")
    assert advice in str(refusal.value)


@pytest.mark.parametrize(
    ("line", "limit"),
    [
        ("a." * 100_000 + "a = 1", "16 levels"),
        ("[" + "'a' . " * 30_000 + "a]", "16 levels"),
        ("a = {" + '"=,".' * 30_000 + "a = 1}", "16 levels"),
        ("a = " + "[" * 17 + "]" * 17, "16 levels"),
        ("a = " + "{a.a.a.a = " * 200 + "1" + "}" * 200, "16 levels"),
        ("a = 0x" + "f" * 20_000, "2,000 characters"),
        ("a = [" + "9" * 5000 + "]", "2,000 characters"),
    ],
    ids=lambda value: value[:14],
)
def test_what_would_be_costly_to_read_or_print_is_refused(line, limit):
    with pytest.raises(InputError, match=rf"limit of {limit} .*\(line 3\)"):
        parse_toml(f"first = '''\n'''\n{line}".encode(), "bot.toml")


def test_texts_comments_and_long_lists_are_not_held_to_those_limits():
    text = ".[" * 3000
    content = f"a = '{text}' # {text}\nb = [{'[1.5], ' * 3000}]\nseed = {'9' * 1000}"
    assert parse_toml(content.encode(), "") == {"a": text, "b": [[1.5]] * 3000, "seed": 10**1000 - 1}
