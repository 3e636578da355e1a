import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from truedigits.scores import parsing
from truedigits.scores.tidy import State


def to_numbers(cells, decimal, delimiter):
    """Texts must read the same from a typed column as from objects."""
    found = parsing.to_numbers(np.fromiter(cells, object), [slice(None)], decimal, delimiter)
    if all(isinstance(cell, str) for cell in cells):
        typed = parsing.to_numbers(pa.array(cells), [slice(None)], decimal, delimiter)
        np.testing.assert_equal(typed, found)
    return found


@pytest.mark.parametrize(
    ("cells", "delimiter", "values"),
    [
        (["1.234", "2.345"], ",", [1.234, 2.345]),
        (["1,234", "0,5"], ";", [1.234, 0.5]),
        (["1.234", "0.5"], ";", [1.234, 0.5]),
        (["1,234", "2,345.5"], ",", [1234, 2345.5]),
        (["1.234", "2.345,5"], ";", [1234, 2345.5]),
        (["1,234", "1,000,000"], ",", [1234, 1e6]),
        (["1\u202f234,5", "1'000", "−0,123", "1,5E-3"], ";", [1234.5, 1000, -0.123, 0.0015]),
        (["True", "FALSE", 1, 0.25, "81.2 %"], ",", [1, 0, 1, 0.25, 81.2]),
    ],
)
def test_a_column_shows_its_own_marks(cells, delimiter, values):
    assert to_numbers(cells, None, delimiter).values.tolist() == values


@pytest.mark.parametrize(
    ("cells", "delimiter"),
    [
        (["1,234", "987"], ","),
        (["1.234", "987"], ";"),
        (["1,234", "0.5"], ","),
        (["1.234", "0,5"], ","),
    ],
)
def test_what_may_be_thousands_is_not_guessed(cells, delimiter):
    assert to_numbers(cells, None, delimiter).states[0] == State.AMBIGUOUS
    read = {mark: to_numbers(cells, mark, delimiter).values[0] for mark in ".,"}
    assert read[cells[0][1]] == 1.234
    assert sorted(read.values()) == [1.234, 1234]


@pytest.mark.parametrize("cell", ["1_000", "10²", "0x10", "1.2.3", "5 6", "0.8 ± 0.1", "%", [1]])
def test_what_is_no_number(cell):
    assert to_numbers([cell], None, ",").states.tolist() == [State.INVALID]


def test_a_blank_is_not_a_failed_score():
    states = to_numbers(["", None, "n/a", float("nan"), "NaN"], None, None).states
    assert states.tolist() == [State.BLANK] * 3 + [State.NAN] * 2


@given(
    st.lists(st.integers(-(10**10), 10**10), min_size=1, max_size=4),
    st.integers(0, 4),
    st.sampled_from([(".", ""), (".", ","), (",", ""), (",", "."), (",", " ")]),
)
def test_a_local_format_is_read_rightly_or_refused(units, places, marks):
    # Points for thousands with no decimals look exactly like English decimals, but for the `;`.
    values = [unit / 10**places for unit in units]
    table = str.maketrans({".": marks[0], ",": marks[1]})
    cells = [f"{value:,.{places}f}".translate(table) for value in values]
    found = to_numbers(cells, None, ";" if marks[0] == "," else ",")
    for value, read, state in zip(values, found.values, found.states, strict=True):
        assert read == value or state == State.AMBIGUOUS
    assert to_numbers(cells, marks[0], ",").values.tolist() == values
