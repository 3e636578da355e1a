import gzip
import io
import json
import random
import zipfile

import numpy as np
import openpyxl
import pandas as pd
import pytest

from tests.scores.sources import SHARE, codes, grid, read, refusal, runs_of, totals
from truedigits.errors import InputError
from truedigits.readers import opening

CSV = "system,seed,m\nMüller,1,0.5\nMüller,2,0.25\n"
RECORDS = [{"system": "Müller", "seed": 1, "m": 0.5}, {"system": "Müller", "seed": 2, "m": 0.25}]
LINES = "".join(json.dumps(record) + "\n" for record in RECORDS)


def saved(save, *args, **options):
    stream = io.BytesIO()
    save(stream, *args, **options)
    return stream.getvalue()


def workbook(edit=None, **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    if edit:
        edit(book.worksheets[0])
    return saved(book.save)


FRAME = pd.DataFrame(RECORDS)
SAME = {
    "bom.csv": CSV.encode("utf-8-sig"),
    "utf16.csv": CSV.replace(",", "\t").encode("utf-16"),
    "bare-utf16.csv": CSV.encode("utf-16-le"),
    "windows.csv": CSV.replace("\n", "\r\r\n").encode("cp1252"),
    "mac.csv": CSV.replace("\n", "\r").replace("ü", "u\u0308").encode(),
    "german.csv": "sep=;\n" + CSV.replace(",", ";").replace(".", ","),
    "spaced.txt": ' System , "Seed", M\nMüller , 1, "0.5"\nMüller,2 ,0.25,\n',
    "titled.csv": "Runs, final,\n,,\n" + CSV + "# rerun later\n,,\nSource: our runs,,\n",
    "joined.csv": CSV.replace("0.5\n", "0.5\n\ufeffsystem,seed,m\n"),
    "r.md": "|system|seed|m|\n|---|---|---:|\n|Müller|1|tensor(0.5)|\n|Müller|2|0.25|\n",
    "r.csv.gz": gzip.compress(CSV.encode()),
    "r.jsonl": LINES,
    "lines.json": '{"version": 2}\n' + LINES,
    "no-suffix": json.dumps(RECORDS, indent=2),
    "r.yml": "- &a {system: Müller, seed: 1, m: 0.5}\n- {<<: *a, seed: 2, m: 25e-2}\n",
    "r.parquet": saved(FRAME.to_parquet),
    "r.xlsx": saved(FRAME.to_excel, engine="openpyxl"),
    "r.npz": saved(np.savez, system=["Müller"] * 2, seed=[1, 2], m=[0.5, 0.25]),
    "r.npy": saved(np.save, FRAME.to_records(index=False, column_dtypes={"system": "U9"})),
}


@pytest.mark.parametrize("name", SAME)
def test_a_file_as_people_save_it_gives_the_same_scores(tmp_path, name):
    scores = read(tmp_path, {name: SAME[name]})
    assert (scores.levels("system"), totals(scores, "Müller")) == (("Müller",), [0.5, 0.25])
    assert runs_of(scores, "Müller").seeds == ("1", "2")


BOMB = "a: &a [1,1,1,1,1,1,1,1,1]\n" + "".join(
    f"{new}: &{new} [{', '.join([f'*{old}'] * 9)}]\n"
    for old, new in zip("abcdefgh", "bcdefghi", strict=True)
)
BROKEN = [
    ("r.csv", "system,m\na,0,5\n", "line 2: this row has 3 cells"),
    ("r.csv", 'system,m\na,1\n"b,2\nc,3\n', "line 3: a quote"),
    ("r.csv", "version https://git-lfs.github.com/spec/v1\n", "git lfs pull"),
    ("r.csv", "0.5,0.6\n0.7,0.8\n", "no header"),
    ("r.csv", b"\x89PNG\0\1", "not a text file"),
    ("r.csv.gz", SAME["r.csv.gz"][:-9], "cut short"),
    ("r.jsonl", LINES[:-6], "line 2: the JSON is cut short"),
    (
        "r.json",
        '[\n{"m": 1},\n{"m": 1, "m": 2}]',
        "line 3: the record that starts here has the key",
    ),
    ("r.json", '[\n{"system": "a", "m": 1},\n\n{"system": "b", "m": NaN}]', "line 4: `m` is NaN"),
    ("r.json", "{'m': 1}", "double quotes"),
    ("r.json", "[" * 200 + "]" * 200, "nested deeper"),
    ("r.json", "[" * 100_000, "nested deeper"),
    ("r.yaml", "[" * 100_000, "nested deeper"),
    ("r.yaml", "a: &a [*a]", "nested deeper"),
    ("r.yaml", BOMB, "aliases"),
    ("r.yaml", "m: 1\nm: 2\n", "line 2: the key `m` occurs twice"),
    ("r.yaml", "system: a\nm: !!python/object/apply:os.getpid []\n", "a Python object"),
    ("r.npy", saved(np.save, np.array([{}], object)), "never loaded"),
    ("r.npz", saved(np.savez, m=np.array([{}], object)), "never loaded"),
    ("r.parquet", SAME["r.parquet"][:-9], "not a readable Parquet"),
    ("r.xlsx", SAME["r.xlsx"][:-99], "not a readable xlsx"),
    ("r.xls", b"\xd0\xcf\x11\xe0....", "old `.xls`"),
]


@pytest.mark.parametrize(("name", "content", "expected"), BROKEN, ids=[case[2] for case in BROKEN])
def test_a_broken_file_is_named_with_its_cause(tmp_path, name, content, expected):
    message = refusal(tmp_path, {name: content})
    assert name in message
    assert expected in message


def test_limits_on_size(tmp_path, monkeypatch):
    monkeypatch.setattr(opening, "_FREE_SIZE", 1000)
    monkeypatch.setattr(opening, "MAX_LINE", 100)
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("m.npy", b"0" * 10**6)
    assert "unpacks to more" in refusal(tmp_path, {"r.npz": stream.getvalue()})
    assert "unpacks to more" in refusal(tmp_path, {"r.csv.gz": gzip.compress(b"0" * 10**6)})
    assert "line 3: this line is longer" in refusal(tmp_path, {"r.jsonl": LINES + "1" * 101})


@pytest.mark.parametrize("name", SAME)
def test_a_damaged_file_never_crashes(tmp_path, name):
    rng, original = random.Random(name), SAME[name]
    for _ in range(12):
        data = bytearray(original if isinstance(original, bytes) else original.encode())
        at = rng.randrange(len(data))
        data[at : at + rng.choice([0, 1, 1, 9999])] = rng.choice(
            [b"", b'"', b"\n", b",", b"\xff", b"["]
        )
        try:
            assert len(read(tmp_path, {name: bytes(data)}).frame) <= 3
        except InputError as error:
            assert error.problems


@pytest.mark.parametrize("quirk", ["", "\n", 'a,"x\ny",1\n'])
def test_a_large_table_keeps_true_lines(tmp_path, quirk):
    body = "".join(f"a,{'q' * 100}{i},1\n" for i in range(11_000))
    message = refusal(tmp_path, f"system,item,m\n{quirk}{body}a,z,7\n", study=SHARE)
    assert f"line {11_002 + quirk.count(chr(10))}: `m` is 7" in message


def test_a_workbook_with_merged_names_and_percent_cells(tmp_path):
    def edit(sheet):
        sheet.merge_cells("B4:B5")
        sheet["D4"].number_format = "0.0%"

    rows = [
        ["Results"],
        [],
        [None, "system", "seed", "m"],
        [None, "a", 1, 0.812],
        [None, None, 2, "80,5 %"],
    ]
    assert totals(read(tmp_path, {"r.xlsx": workbook(edit, runs=rows)})) == [0.812, 0.805]


def test_a_worksheets_name_is_a_field(tmp_path):
    head = ["system", "m"]
    files = {"r.xlsx": workbook(t=[head, ["a", 1]], u=[head, ["a", 2]], notes=[["read me"]])}
    assert read(tmp_path, files, columns={"task": "sheet"}).levels("task") == ("t", "u")
    chosen = read(tmp_path, files, where={"sheet": "u"})
    assert (totals(chosen), codes(chosen)) == ([2], [])
    assert codes(read(tmp_path, files, rows="seeds")) == ["several-sheets"]


@pytest.mark.parametrize("text", ["0.5\n0.25\n", "m\n0,5\n0,25\n"])
def test_a_single_column(tmp_path, text):
    assert totals(read(tmp_path, {"a.txt": text}, "{system}.txt", rows="seeds")) == [0.5, 0.25]


def test_arrays(tmp_path):
    matrix = np.array([[1, 0], [0.5, 1]])
    flat = read(tmp_path, {"a.npy": saved(np.save, matrix[1])}, "{system}.npy", rows="items")
    assert grid(flat) == [[0.5, 1]]
    options = {"columns": {"m": "{item}"}, "rows": "seeds"}
    assert (
        grid(read(tmp_path, {"a.npy": saved(np.save, matrix)}, "{system}.npy", **options))
        == matrix.tolist()
    )
    packed = {"r.npz": saved(np.savez, a=matrix, b=matrix)}
    assert grid(read(tmp_path, packed, columns={"m": "{system}.{seed}.{item}"})) == matrix.tolist()


def test_parquet_files_with_ids_in_any_order_and_length_are_paired_by_id(tmp_path):
    rng, ids = random.Random(0), [f"q{index}" for index in range(1500)]
    scores = {name: float(index) for index, name in enumerate(ids)}
    files = {}
    # Padding makes the same ids too long to be read without a dictionary.
    for seed, padding in enumerate(("", " " * 100, "")):
        order = rng.sample(ids, len(ids))
        rows = {"item": [name + padding for name in order], "m": [scores[name] for name in order]}
        frame = pd.DataFrame({"system": "a", "seed": seed, **rows})
        files[f"r{seed}.parquet"] = saved(frame.to_parquet)
    assert grid(read(tmp_path, files)) == [list(scores.values())] * 3


def test_nested_parquet_and_a_row_in_its_error(tmp_path):
    frame = pd.DataFrame({"system": "a", "item": [1, 2], "out": [{"ok": [1, 0]}, {"ok": [7]}]})
    files, columns = {"r.parquet": saved(frame.to_parquet)}, {"m": "out.ok.{sample}"}
    assert grid(read(tmp_path, files, columns=columns)) == [[0.5, 7]]
    assert "row 1 (from 0): `out.ok.0` is 7" in refusal(
        tmp_path, files, columns=columns, study=SHARE
    )
