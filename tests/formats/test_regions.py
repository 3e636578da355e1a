import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.pages import github, grid, shown
from truedigits.errors import InputError
from truedigits.formats.regions import refreshed
from truedigits.model.text import Text

CONTENTS = {"main": "| a |\n|---|\n| 1 |", "main/x": Text.of("84.6 *±* 0.8")}
CLOSE = "<!-- /truedigits -->"


def refresh(markdown):
    return refreshed(markdown, "README.md", CONTENTS)


def region(key, old="old"):
    return f"<!-- truedigits: {key} -->{old}{CLOSE}"


@given(*[st.text("ab \t\r\n#*|é\u2028\f")] * 2)
def test_everything_outside_a_region_is_kept(before, after):
    def page(content):
        return f"{before}\n\nIt is {region('main/x', content)}{after}"

    assert refresh(page("old")) == page(r"84.6 \*±\* 0.8")


@pytest.mark.parametrize("ending", ["\n", "\r\n"])
@pytest.mark.parametrize("start", ["", "> ", "- ", "\ufeff"])
def test_a_table_is_a_table_wherever_its_region_stands(start, ending):
    once = refresh(f"{start}{region('main')}{ending}{ending}After.{ending}")
    assert grid(once) == [["a"], ["1"]]
    assert once.count("\n") == once.count(ending)
    assert refresh(once) == once


@pytest.mark.parametrize("old", ["old", "\nold\n"])
def test_a_number_that_starts_a_line_shows_no_escapes(old):
    assert shown(github(refresh(region("main/x", old)))).strip() == "84.6 *±* 0.8"


@pytest.mark.parametrize(
    "code", ["```\n{}\n```", "~~~~md\n```\n{}\n~~~~", "    {}", "Write `{}`.", "- ```\n  {}\n  ```"]
)
def test_markers_in_code_are_left_alone(code):
    example = code.format(region("unknown"))
    assert refresh(f"{example}\n\nx {region('main/x')}").startswith(f"{example}\n\nx ")


@pytest.mark.parametrize(
    ("line", "message"),
    [
        (region("mian"), "no result has the key `mian`.\n  Did you mean `main`?"),
        ("<!-- truedigits: main -->", "the region `main` is never closed"),
        (f"<!-- truedigits: main -->\n{region('main')}", "the region `main` is never closed"),
        (CLOSE, "this marker closes no region"),
        (f"See {region('main')}", "`main` cannot stand within a line"),
    ],
)
def test_a_mistake_names_its_line(line, message):
    with pytest.raises(InputError) as caught:
        refresh(f"# Title\r\n\r\n{line}\r\nMore.\r\n")
    assert f"README.md, line 3: {message}" in str(caught.value)
