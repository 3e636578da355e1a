"""Each config of docs/gallery.md, run as it stands on the page."""

import re

import pytest
from PIL import Image

from tests import common_tables
from tests.audit.papers import document
from tests.pages import grid
from tests.support import ROOT, pdflatex

ENTRIES = common_tables.entries()
each_entry = pytest.mark.parametrize("name", ENTRIES)


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    return tmp_path_factory.mktemp("gallery")


@pytest.fixture(scope="module")
def built(root):
    return {name: common_tables.build(name, root / name) for name in ENTRIES}


def estimates_in(row):
    """The scores and differences of a printed row, without their intervals and any p value."""
    cells = [re.sub(r"± [\d.]+|\[.*?\]|,", "", cell).replace("−", "-") for cell in row]
    numbers = [cell for cell in cells if re.fullmatch(r"[-+\d.()× ]+", cell)]
    return re.findall(r"-?[\d.]+", " ".join(numbers))


def test_the_page_has_all_its_entries():
    assert [*ENTRIES] == [*common_tables.RESULTS]


@each_entry
def test_each_cell_prints_what_pandas_finds(built, name):
    outcome, expected = built[name]
    header, *body = grid(outcome.presented.files[f"{name}.md"])
    rows = [row[: header.index("Adj. p")] if "Adj. p" in header else row for row in body]
    for printed, values in zip(filter(None, map(estimates_in, rows)), expected, strict=True):
        for text, value in zip(printed, values, strict=True):
            half_a_step = 0.5 * 10 ** -len(text.partition(".")[2])
            assert float(text) == pytest.approx(value, abs=half_a_step + 1e-9)


@each_entry
def test_the_page_shows_the_input_and_the_current_picture(built, root, name):
    entry, (outcome, _) = ENTRIES[name], built[name]
    assert (root / name / entry.shown_file).read_text().startswith(entry.shown_lines)
    assert f"](img/gallery/{name}.png)" in entry.text
    with Image.open(ROOT / f"docs/img/gallery/{name}.png") as picture:
        assert picture.text["table"] == common_tables.pictured(name, outcome), "run: make docs"


def test_the_tables_compile_and_fit(built, root):
    tables = [common_tables.pictured(name, outcome) for name, (outcome, _) in built.items()]
    log = pdflatex(root, r"~\clearpage".join(tables), r"\usepackage{times}\textwidth=397pt")
    assert "Overfull" not in log


def test_a_short_note_is_as_wide_as_its_table(built, root):
    table = built["data"][0].presented.files["data.tex"]
    table = table.replace("Words: mean", r"\typeout{NOTE \the\hsize}Words: mean")
    tabular = re.search(r"\\begin{tabular}.*\\end{tabular}", table, re.DOTALL)[0]
    log = pdflatex(root, table + rf"\sbox0{{\small {tabular}}}\typeout{{TABLE \the\wd0}}")
    assert re.search(r"NOTE (\S+)", log)[1] == re.search(r"TABLE (\S+)", log)[1]


def test_the_note_says_that_cited_rows_are_never_bold(built):
    assert "Bold: best (excluding †)." in built["cited"][0].presented.files["cited.md"]


def test_the_audit_reads_a_note_that_is_set_to_its_table(built, root):
    (found,) = document(root, built["main"][0].presented.files["main.tex"]).grids
    assert found.caption.replace("  ", " ").endswith(
        "held-out domain. ± 95% CI over 5 seeds. Bold: best; underlined: not significantly worse."
    )


def test_the_dash_for_a_missing_cited_number_stands_under_the_values(built):
    # `91.0` is three digits of half an em, and a point of a quarter.
    assert r"& \makebox[1.8em]{--}" in built["cited"][0].presented.files["cited.tex"]
