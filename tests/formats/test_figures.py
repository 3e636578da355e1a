import os
import subprocess
import sys
import unicodedata
from io import BytesIO
from itertools import combinations
from pathlib import Path
from xml.etree import ElementTree

import matplotlib
import pytest
from hypothesis import given
from hypothesis import strategies as st
from matplotlib.colors import to_hex
from matplotlib.image import imread
from matplotlib.transforms import Bbox

from tests.drawings import scale, shapes, texts
from tests.support import program
from truedigits.formats.figures.canvas import (
    as_pdf,
    as_svg,
    log_ticks,
    paper_style,
    shortened,
    span,
    ticks_for,
    width_of,
)
from truedigits.formats.figures.critical_difference import MeanRank, critical_difference
from truedigits.formats.figures.curves import Curve, CurvePanel, curves
from truedigits.formats.figures.rows import PlotRow, RowPanel, dots, forest
from truedigits.formats.figures.shapes import Area, Dots, Label, Lines

NAMES = [
    r"$\frac{a$ & <b>x</b>-->",
    "Модель_1",
    "org/" + "very-long-name-" * 12 + "v2",
    "one\x07two\nsix",
]
ROWS = [
    PlotRow(name, i, (i - 1, i + 2), f"{i} [0, 1]", dots=(i, i)) for i, name in enumerate(NAMES)
]
LINES = [Curve(name, [0, 1], [0, i], [0, 0], [1, 4]) for i, name in enumerate(NAMES)]
EDGES = ("xMin", "yMin", "xMax", "yMax")
PLOTS = {
    "forest": lambda width: forest(
        [RowPanel(ROWS, "d", "T", 0, 1)], note="Differ " * 40, width=width
    ),
    "dots": lambda width: dots([RowPanel(ROWS, "d", f"task {i}") for i in range(3)], width=width),
    "curves": lambda width: curves([CurvePanel(LINES, "x", "y", "T")] * 3, width=width),
    "ranks": lambda width: critical_difference(
        [MeanRank(name, 1.5 + i / 2, "1.5") for i, name in enumerate(NAMES)],
        [(1.5, 2.5)],
        difference=4.2,
        width=width,
    ),
}


def words(figure):
    """Each word with its box, as poppler finds them in the PDF."""
    page = subprocess.check_output([program("pdftotext"), "-bbox", "-", "-"], input=as_pdf(figure))
    return [
        (word.text, Bbox.from_extents(*(float(word.get(edge)) for edge in EDGES)))
        for word in ElementTree.fromstring(page).iterfind(".//{*}word")
    ]


@pytest.mark.parametrize("width", [219, 397])
@pytest.mark.parametrize("plot", PLOTS)
def test_text_stays_on_the_page_and_apart(plot, width):
    figure = PLOTS[plot](width)
    # poppler's boxes have the height of the font's tallest sign, and letters fill their middle.
    boxes = [(word, box.expanded(0.99, 0.45)) for word, box in words(figure)]
    page = Bbox.from_bounds(0, 0, figure.width, figure.height)
    assert len(boxes) >= len(texts(figure))
    assert [t for t, box in boxes if not (page.contains(*box.p0) and page.contains(*box.p1))] == []
    assert [(s, t) for (s, a), (t, b) in combinations(boxes, 2) if a.overlaps(b)] == []


@pytest.mark.parametrize("plot", PLOTS)
def test_names_stay_text(plot):
    figure = PLOTS[plot](397)
    in_svg = {each.text for each in ElementTree.fromstring(as_svg(figure)).iterfind("{*}text")}
    assert {NAMES[0], NAMES[1], "one two six"} <= in_svg
    command = [program("pdftotext"), "-enc", "UTF-8", "-", "-"]
    printed = subprocess.check_output(command, input=as_pdf(figure)).decode()
    assert all(name in printed for name in (NAMES[0], NAMES[1], "one two six"))


def test_the_font_is_embedded_once_as_truetype(tmp_path):
    (tmp_path / "f.pdf").write_bytes(as_pdf(PLOTS["forest"](397)))
    listed = subprocess.check_output([program("pdffonts"), tmp_path / "f.pdf"], text=True)
    (font,) = listed.splitlines()[2:]
    assert "TrueType" in font and " yes yes " in font


def test_bytes_depend_on_neither_matplotlibrc_nor_hash_seed_nor_time(tmp_path):
    (tmp_path / "matplotlibrc").write_text(
        "text.usetex: True\nfont.size: 30\npdf.fonttype: 3\nsavefig.bbox: tight\n"
        "figure.facecolor: black\nfigure.constrained_layout.use: True\nlines.marker: x\n"
    )
    script = (
        "from truedigits.formats.figures.rows import RowPanel, PlotRow, forest\n"
        "from truedigits.formats.figures.canvas import as_pdf, as_svg\n"
        "figure = forest([RowPanel([PlotRow('Модель', 1, (0, 3), '−1')], 'Gap', 'T', 0, 1)])\n"
        "made = as_pdf(figure) + as_svg(figure).encode()\n"
    )
    report = "import sys; assert 'matplotlib.pyplot' not in sys.modules\n"
    report += "sys.stdout.buffer.write(made)"
    elsewhere = os.environ | {"PYTHONHASHSEED": "7", "SOURCE_DATE_EPOCH": "86400"}
    theirs = subprocess.check_output(
        [sys.executable, "-c", script + report], cwd=tmp_path, env=elsewhere
    )
    before, here = matplotlib.rcParams.copy(), {}
    exec(script, here)
    assert here["made"] == theirs
    assert dict.__eq__(matplotlib.rcParams, before)


def test_marks_band_and_ticks_stand_at_their_values():
    figure = forest([RowPanel([PlotRow("a", 12, (11, 19))], "d", null=0, sesoi=2.5)])
    value = scale(figure)
    (dot,), (band,) = shapes(figure, Dots), shapes(figure, Area)
    (bar,) = (lines.paths[0] for lines in shapes(figure, Lines) if lines.color == dot.edge)
    assert value(dot.points[0][0]) == pytest.approx(12)
    assert [value(x) for x, _ in bar] == pytest.approx([11, 19])
    assert [value(x) for x, _ in band.corners] == pytest.approx([-2.5, -2.5, 2.5, 2.5])


def test_the_pdf_has_each_text_and_dot_where_the_canvas_puts_it():
    figure = forest([RowPanel([PlotRow("a", 12, (2, 19), tone="better"), ROWS[1]], "d")])
    found = dict(words(figure))
    for label in (each for each in shapes(figure, Label) if " " not in each.text):
        assert found[label.text].containsy(label.start[1])
    (ten,) = (label for label in shapes(figure, Label) if label.text == "10")
    assert [*found["10"].intervalx] == pytest.approx(
        [ten.start[0], ten.start[0] + ten.width], abs=0.1
    )
    png = subprocess.check_output([program("pdftoppm"), "-png", "-r", "288"], input=as_pdf(figure))
    (x, y), *_ = shapes(figure, Dots)[-1].points
    # Just above the bar, and still inside the dot.
    assert to_hex(imread(BytesIO(png))[round(4 * y) - 5, round(4 * x)]) == "#0072b2"


def test_a_figures_bytes_do_not_depend_on_those_drawn_before_it():
    script = (
        "import sys\n"
        "from tests.formats.test_figures import PLOTS, as_pdf, as_svg\n"
        "from truedigits.formats.figures.canvas import no_type_below\n"
        "for name in sys.argv[1:]:\n"
        "    with no_type_below(9):\n"
        "        as_pdf(PLOTS[name](219))\n"
        "figure = PLOTS['forest'](397)\n"
        "sys.stdout.buffer.write(as_pdf(figure) + as_svg(figure).encode())\n"
    )
    command, root = [sys.executable, "-c", script], Path(__file__).parents[2]
    alone, last = (subprocess.check_output([*command, *own], cwd=root) for own in ((), PLOTS))
    assert alone == last


def test_huge_and_tiny_ticks_are_powers_of_ten():
    with paper_style():
        assert ticks_for((-1.1e15, 1.1e15), 70)[1] == ["−1×10¹⁵", "0", "1×10¹⁵"]
        assert log_ticks((-7, -5), 80)[1] == ["10⁻⁷", "10⁻⁶", "10⁻⁵"]


def test_what_is_left_out_is_counted():
    pairs = [PlotRow(str(i), 1, (0, 2)) for i in range(4950)]
    assert "Only the first 120 of 4,950 are shown." in texts(forest([RowPanel(pairs, "d")]))
    assert "Only the first 100 of 900 are shown." in texts(
        dots([RowPanel(pairs[:100], "d")] * 9, width=150)
    )
    many = [Curve(str(i), [0, 1], [0, 1]) for i in range(100)]
    assert "Only 14 of 100 curves are shown." in texts(curves([CurvePanel(many, "x", "y")]))


@given(st.floats(-1e9, 1e9), st.floats(0, 1), st.integers(-12, 9), st.floats(60, 400))
def test_a_tick_says_where_it_stands(low, share, power, length):
    limits = span([low, low + share * 10.0**power])
    ticks, labels = ticks_for(limits, length)
    assert len(set(labels)) == len(ticks) > 0
    for tick, label in zip(ticks, labels, strict=True):
        plain = unicodedata.normalize("NFKC", label.replace("×10", "e")).replace("−", "-")
        assert abs(float(plain) - tick) < 1e-3 * (limits[1] - limits[0])


@given(st.text("iW. -é", max_size=200), st.floats(30, 200))
def test_shortened_text_fits_and_keeps_both_ends(text, room):
    with paper_style():
        fitted = shortened(text, room)
        assert width_of(fitted) <= room + 0.01
    assert (fitted[:1], fitted[-1:]) == (text[:1], text[-1:])
