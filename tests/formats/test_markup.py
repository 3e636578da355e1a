import subprocess
import unicodedata

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from tests.pages import github, grid, shown
from tests.support import pdflatex, program
from truedigits.formats.html import html
from truedigits.formats.latex.markup import escape_latex, latex, unprintable
from truedigits.formats.markdown import markdown, markdown_paragraph
from truedigits.formats.numbers import digits, negated, number_text, uncertainty_text
from truedigits.model.rounded import Rounded
from truedigits.model.text import Text

PIECES = [*"\\`*_[]()<>|~$&#!:@.-+=/\"' a1é模", "www.", "http://", "&amp;", "<b>", "<!--", "1. "]
names = st.lists(st.sampled_from(PIECES), min_size=1).map("".join).map(str.strip).filter(bool)


@given(st.lists(names, min_size=10, max_size=10))
@example(["a|b", "a\\|b", "*x*", "_x_", "[a](b)", "[1, 2](c)", "www.a.com/x_", "<0@a.b>", "`x`"])
def test_a_name_stays_text_in_a_markdown_table(some):
    faces = [lambda name: name, lambda name: Text.of(name).styled("bold")]
    rows = [f"| {' | '.join(markdown(face(name)) for face in faces)} |" for name in some]
    assert grid("\n".join(["| a | b |", "|---|---|", *rows]))[1:] == [[n, n] for n in some]


@given(st.lists(names, min_size=10, max_size=10))
@example(["# a", "1. a", "2) b", "- a", "> a", "---", "+ a", "[a]: b", "[1, 2]: b"])
def test_a_name_stays_text_at_the_start_of_a_paragraph(some):
    for name in some:
        page = github(markdown_paragraph(name))
        assert page.startswith("<p>")
        assert shown(page) == name


@given(names)
def test_a_name_stays_text_in_html(name):
    assert shown(html(name)) == name


def test_markdown_is_not_escaped_where_nothing_would_happen():
    plain = "BERT_base, 95% CI [-0.6, 3.0], d_z = 0.7 [>0, 1.2], p < 0.001, R & D"
    assert markdown(plain) == plain


def test_a_line_break_in_a_name_cannot_end_a_row():
    assert Text.of("a\r\nb\tc\0d").plain == "a b c d"


@given(st.text())
def test_escaped_latex_is_ascii_with_balanced_braces(text):
    escaped = latex(text)
    bare = escaped.replace("\\{", "").replace("\\}", "")
    assert escaped.isascii()
    assert bare.count("{") == bare.count("}")


def test_pdflatex_prints_the_characters_of_a_name(tmp_path):
    some = ["a_b&c%d#e$f", "{x}\\input{y}", "a--b---c", "<<a>>|b", "~^", "a,,b", "Müller"]
    body = "\n\n".join(rf"\noindent {escape_latex(name)}" for name in some)
    pdflatex(tmp_path, body, r"\usepackage{times}\pagestyle{empty}")
    command = [program("pdftotext"), "check.pdf", "-"]
    text = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True).stdout
    assert unicodedata.normalize("NFC", text).split() == some


@pytest.mark.parametrize("encoding", ["OT1", "T1"])
def test_every_character_compiles(tmp_path, encoding):
    codes = [*range(32, 0x530), *range(0x1E00, 0x2B00), *range(0xFF01, 0xFF60), 0x6A21, 0x1F600]
    printable = [text for code in codes if not unprintable(text := latex(chr(code)))]
    assert len(printable) > 1000
    body = "\n".join(rf"\setbox0\hbox{{a{text}b}}" for text in printable)
    log = pdflatex(tmp_path, rf"\fontencoding{{{encoding}}}\selectfont x" + body)
    assert "invalid in math mode" not in log


def test_what_pdflatex_cannot_print_is_shown_as_code_points():
    assert escape_latex("Müller-β Nguyễn") == r"M{\"u}ller-$\beta$ Nguy\~{\^{e}}n"
    assert escape_latex("模型") == "{[U+6A21]}{[U+578B]}"
    assert unprintable(escape_latex("a模型模")) == "模型"


def test_signs_are_set_as_mathematics():
    number = Rounded(value="-1.0", low="-1.9", high="<0", unit=-1, rule="")
    assert latex(number_text(number)) == "$-$1.0 [$-$1.9,~$<$0]"
    assert html(number_text(number)) == "−1.0 [−1.9, &lt;0]"
    assert number_text(negated(number)).plain == "1.0 [>0, 1.9]"
    assert [digits(v, signed=True).plain for v in ("0.0", "0.1", "-2")] == ["0.0", "+0.1", "-2"]


@pytest.mark.parametrize(
    ("plain", "tex"),
    [("the 'hard' split", "the `hard' split"), ("the '90s, it's", "the '90s, it's")],
)
def test_a_single_quote_opens_only_where_another_closes(plain, tex):
    assert latex(plain) == tex


def test_a_limit_that_is_no_distance_below_has_no_minus():
    text = uncertainty_text(Rounded(value="0.0", unit=-1, rule="", plus="1.9", minus="0.0"), "pm")
    assert (text.plain, latex(text)) == (" +1.9/0.0", r"\,$^{+1.9}_{0.0}$")
