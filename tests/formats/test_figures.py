import os
import subprocess
import sys
import unicodedata
from itertools import combinations
from xml.etree import ElementTree

import matplotlib
import pytest
from hypothesis import given
from hypothesis import strategies as st
from matplotlib.backends.backend_agg import FigureCanvasAgg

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


def texts(figure):
    return [text.get_text() for text in figure.texts]


@pytest.mark.parametrize("width", [219, 397])
@pytest.mark.parametrize("plot", PLOTS)
def test_text_stays_on_the_page_and_apart(plot, width):
    figure = PLOTS[plot](width)
    figure.set_dpi(288)
    with paper_style():
        renderer = FigureCanvasAgg(figure).get_renderer()
        boxes = [(t.get_text(), t.get_window_extent(renderer).padded(-4)) for t in figure.texts]
    page = figure.bbox
    assert [t for t, box in boxes if not (page.contains(*box.p0) and page.contains(*box.p1))] == []
    assert [(s, t) for (s, a), (t, b) in combinations(boxes, 2) if a.overlaps(b)] == []


@pytest.mark.parametrize("plot", PLOTS)
def test_names_stay_text(plot):
    figure = PLOTS[plot](397)
    assert ElementTree.fromstring(as_svg(figure)).tag.endswith("svg")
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
    (axes,) = figure.axes
    assert axes.lines[-1].get_xydata().tolist() == [[12, 0]]
    assert axes.collections[-1].get_segments()[0].tolist() == [[11, 0], [19, 0]]
    assert (axes.patches[0].get_x(), axes.patches[0].get_width()) == (-2.5, 5)
    ticks = [text for text in figure.texts if text.get_text().isdigit()]
    assert len(ticks) >= 3
    for tick in ticks:
        drawn_at = axes.transData.transform((float(tick.get_text()), 0))[0]
        assert tick.get_position()[0] * figure.bbox.width == pytest.approx(drawn_at)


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
