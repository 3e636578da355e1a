"""Cells and lines, against what the standard library's CSV writer wrote."""

import csv
import io
import random

import pandas as pd
import pytest

from tests.support import write
from truedigits.errors import InputError
from truedigits.readers import delimited
from truedigits.readers.opening import Opener
from truedigits.readers.sheet import RawFile

HEADER = ["system", "item", "m"]
CELLS = ["a", "007", "1.10", "NA", "", "é模", "x\ny", "\n\n", 'say "hi"', "a,b;c", "a\tb|c", '", "']


def read(root, text):
    opener = Opener(write(root, {"r.csv": text.encode()}))
    return delimited.read_table(RawFile("r.csv"), opener, HEADER)


@pytest.mark.parametrize("delimiter", ",;\t|")
@pytest.mark.parametrize("block", [2**26, 256])
def test_cells_and_lines_are_those_that_were_written(tmp_path, monkeypatch, delimiter, block):
    monkeypatch.setattr(delimited, "MAX_LINE", block)
    rng = random.Random(delimiter)
    for _ in range(25):
        stream, expected = io.StringIO(), []
        quoting = rng.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
        writer = csv.writer(stream, delimiter=delimiter, quoting=quoting)
        writer.writerows([*rng.choice([[], [["Our runs"], []], [["Two\nlines"]]]), HEADER])
        for i in range(rng.randint(3, 60)):
            if rng.random() < 0.3:
                writer.writerow(rng.choice([[], ["", "", ""], ["# a note"], HEADER]))
            row = [f"s{i}", *rng.choices(CELLS, k=2)]
            expected.append([*row, "r.csv", stream.getvalue().count("\n") + 1])
            writer.writerow(row + [""] * rng.choice([0, 0, 0, 1, 5]))
        assert read(tmp_path, stream.getvalue()).frame.to_numpy().tolist() == expected


def test_a_row_that_ends_early_has_nulls(tmp_path):
    assert read(tmp_path, "system,item,m\na,,\nb,1\n").column("m").tolist() == ["", pd.NA]


def test_a_quote_may_follow_a_space(tmp_path):
    sheet = read(tmp_path, 'system, item, m\n "a, ""b""", "c, d",5"\n')
    assert sheet.frame.iloc[0, :3].tolist() == ['a, "b"', "c, d", '5"']


@pytest.mark.parametrize(
    ("last", "message"),
    [
        ('a,z,"0.8', "line 103: a quote"),
        ('a,z,"0.8"1', "line 103: a quote"),
        ("a,z,1" + "," * 5000 + "x", "line 103: this row has 5,003 cells"),
    ],
    ids=["open quote", "text after a quote", "very wide"],
)
def test_a_bad_row_is_named_by_its_true_line(tmp_path, last, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, 'system,item,m\na,"x\ny",1\n' + "a,q,1\n" * 99 + last)
