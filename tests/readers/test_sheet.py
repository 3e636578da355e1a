"""What a Sheet's docstring promises of its frame."""

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from tests.support import write
from truedigits import readers
from truedigits.config.source import Request, Source
from truedigits.readers import nested
from truedigits.readers.sheet import ABSENT, RawFile


def sheets(root, name):
    request = Request(name="main", source=Source(files=name), column_uses=())
    return list(readers.read([RawFile(name)], request, root))


def test_blank_failed_and_absent_stay_apart_among_objects(tmp_path):
    text = '{"m": null}\n{"m": NaN}\n\n{"a": {"b": [1.10]}}\n'
    (sheet,) = sheets(write(tmp_path, {"r.jsonl": text}), "r.jsonl")
    assert repr(sheet.column("m").tolist()) == repr([None, float("nan"), ABSENT])
    assert sheet.column("a\x1fb\x1f0").tolist() == [ABSENT, ABSENT, "1.10"]
    assert sheet.frame["line"].tolist() == [1, 2, 4]


def test_blank_and_failed_stay_apart_in_typed_columns(tmp_path):
    pq.write_table(pa.table({"m": [None, float("nan"), 0.5]}), tmp_path / "r.parquet")
    (sheet,) = sheets(tmp_path, "r.parquet")
    assert repr(pa.array(sheet.column("m").array).to_pylist()) == "[None, nan, 0.5]"
    assert sheet.frame["line"].tolist() == [-1, -2, -3]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("r.csv", "line,file,_file\na,b,c\n"),
        ("r.json", '\n{"line": "a", "file": "b", "_file": "c"}'),
    ],
)
def test_a_files_own_fields_may_be_called_file_and_line(tmp_path, name, text):
    (sheet,) = sheets(write(tmp_path, {name: text}), name)
    own = {field: sheet.column(field).item() for field in sheet.fields}
    assert own == {"line": "a", "file": "b", "_file": "c"}
    assert sheet.frame[["file", "line"]].to_numpy().tolist() == [[name, 2]]


def test_records_with_fields_of_their_own_do_not_make_one_huge_frame(tmp_path, monkeypatch):
    monkeypatch.setattr(nested, "_MAX_CELLS", 100)
    text = "".join(f'{{"m": {i}, "token{i}": 1}}\n' for i in range(100))
    parts = sheets(write(tmp_path, {"r.jsonl": text}), "r.jsonl")
    assert max(sheet.frame.size for sheet in parts) < 200
    assert [cell for sheet in parts for cell in sheet.column("m")] == list(range(100))
