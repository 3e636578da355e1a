"""The user's readers and metrics: what they import, what they open, and what they are given."""

import hashlib
import json
import os
import py_compile
import sqlite3
import sys
from contextlib import chdir, closing

import pandas as pd
import pytest

from tests.projects import build, configure, outcomes, published
from tests.support import write
from truedigits.errors import InputError
from truedigits.pipeline import plan
from truedigits.pipeline.aside import rebuild
from truedigits.pipeline.build_folder import prepare
from truedigits.pipeline.project import load_project
from truedigits.pipeline.run import run
from truedigits.pipeline.verification import verify
from truedigits.scores.scores import Scores

RAW = {"raw/a.csv": "seed,m\n0,1\n1,3\n"}
STANDARD = {"resamples": 200}
TABLE = {"kind": "leaderboard", "source": "runs", "metrics": ["m"]}


def with_reader(root, body, files=(), **source):
    """The reader adds `shift`, which `body` sets, to scores whose mean is 2."""
    code = (
        "import os, sys, pathlib, pandas as pd\n"
        f"def read(path):\n    {body}\n    return pd.read_csv(path).eval(f'm = m + {{shift}}')\n"
    )
    runs = {"files": "raw/{system}.csv", "reader": "read.py:read", **source}
    write(root, {**RAW, "read.py": code, **dict(files)})
    metrics = {"m": {"higher_is_better": True}}
    return configure(root, metrics=metrics, sources={"runs": runs}, tables={"main": TABLE})


def validated(root):
    """The mean score, after a build of the first stage alone."""
    job = prepare(root)[0]
    if not (root / job.output).exists():
        run(job, root)
    scores = Scores.load(root / job.output)
    return scores.runs(next(iter(scores.cells)), "m").values.mean()


def lock(root):
    return json.loads(published(root)["truedigits.lock"])


@pytest.mark.parametrize(
    ("body", "before", "after"),
    [
        ("shift = open('g' + 'old').read()", {"gold": "1"}, {"gold": "5"}),
        ("shift = open('../gold').read()", {"../gold": "1"}, {"../gold": "5"}),
        ("shift = open('.cache/gold').read()", {".cache/gold": "1"}, {".cache/gold": "5"}),
        (
            "sys.path.insert(0, 'lib'); from far import shift",
            {"lib/far.py": "shift = 1"},
            {"lib/far.py": "shift = 5"},
        ),
        (
            "sys.path += ['new', 'lib']; from far import shift",
            {"lib/far.py": "shift = 1"},
            {"new/far.py": "shift = 5"},
        ),
        (
            "import importlib; shift = importlib.import_module('f' + 'ar').shift",
            {"far.py": "shift = 1"},
            {"far.py": "shift = 5"},
        ),
        ("shift = 5 if path.with_suffix('.fix').exists() else 1", {}, {"raw/a.fix": ""}),
        (
            "shift = sum(int(p.stem) for p in pathlib.Path('parts').glob('*'))",
            {"parts/1": ""},
            {"parts/4": ""},
        ),
        ("import glob; shift = 5 if glob.glob('fi' + 'x') else 1", {}, {"fix": ""}),
        ("shift = 5 if os.access('fix', os.R_OK) else 1", {}, {"fix": ""}),
        ("f = open('gold', 'a+'); f.seek(0); shift = f.read()", {"gold": "1"}, {"gold": "5"}),
        (
            "import importlib as i\n    try: shift = i.import_module('fix').shift\n"
            "    except ImportError: shift = 1",
            {},
            {"fix.py": "shift = 5"},
        ),
        (
            "sys.path += ['own/site-packages']; import far; shift = sys.modules.pop('far').shift",
            {"own/site-packages/far.py": "shift = 1"},
            {"own/site-packages/far.py": "shift = 5"},
        ),
        ("shift = os.popen('cat gold').read()", {"gold": "1"}, {"gold": "5"}),
    ],
)
def test_what_a_reader_uses_is_watched(tmp_path, body, before, after):
    root = with_reader(tmp_path / "paper", body, before)
    assert validated(root) == 3
    assert (root / prepare(root)[0].output).exists()
    assert validated(write(root, after)) == 7


@pytest.mark.parametrize(
    "body",
    [
        "shift = pathlib.Path('link/n').resolve().read_text()",
        "shift = open('link/../in/n').read()",
        "os.chdir('link'); shift = open('n').read(); os.chdir(os.path.dirname(__file__))",
    ],
)
def test_a_link_that_is_resolved_is_watched(tmp_path, body):
    root = with_reader(tmp_path, body, {"a/in/n": "1", "b/in/n": "5"})
    for target, mean in (("a/in", 3), ("b/in", 7)):
        (root / "link").unlink(missing_ok=True)
        (root / "link").symlink_to(target)
        assert validated(root) == mean
        assert (root / prepare(root)[0].output).exists()


def test_files_that_compiled_libraries_open_are_watched(tmp_path):
    def store(shift):
        pd.DataFrame({"x": [shift]}).to_parquet(tmp_path / "gold.parquet")

    def store_in_database(shift):
        with closing(sqlite3.connect(tmp_path / "gold")) as database:
            pd.DataFrame({"x": [shift]}).to_sql("t", database, if_exists="replace")

    query = "import sqlite3; (shift,), = sqlite3.connect({}).execute('select x from t')"
    for save, body in (
        (store, "import pyarrow.parquet as q; shift = q.read_table('gold.parquet')['x'][0]"),
        (store_in_database, query.format("'gold'")),
        (store_in_database, query.format("'file:gold?mode=ro', uri=True")),
    ):
        save(1)
        assert validated(with_reader(tmp_path, body)) == 3
        save(5)
        assert validated(tmp_path) == 7


def test_a_log_and_a_temporary_folder_are_no_change(tmp_path):
    body = "import tempfile; print(1, file=open('my.log', 'a'))\n"
    body += "    with tempfile.TemporaryDirectory() as d: shift = 1 + len(os.listdir(d))"
    assert validated(root := with_reader(tmp_path, body)) == 3
    assert (write(root, {"my.log": "more"}) / prepare(root)[0].output).exists()


def test_a_stale_pyc_is_not_run(tmp_path):
    root = with_reader(tmp_path, "from helper import shift", {"helper.py": "shift = 1"})
    py_compile.compile(root / "helper.py")
    status = (root / "helper.py").stat()
    write(root, {"helper.py": "shift = 5"})
    os.utime(root / "helper.py", ns=(status.st_atime_ns, status.st_mtime_ns))
    assert validated(root) == 7


def test_an_installation_reruns_the_users_code(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(write(tmp_path / "env", {"lab-1.dist-info/METADATA": ""}))
    root = with_reader(tmp_path / "paper", "shift = 1")
    validated(root)
    (tmp_path / "env/lab-1.dist-info").rename(tmp_path / "env/lab-2.dist-info")
    assert not (root / prepare(root)[0].output).exists()


def test_depends_on_and_opened_files_are_in_the_lock_and_older_locks_still_hold(tmp_path):
    files = {"gold.txt": "1", "tool/run.sh": "cat tool/n", "tool/n": "0", "../far.txt": "0"}
    body = "shift = int(open('gold.txt').read() + os.popen('sh tool/run.sh').read()); "
    root = with_reader(tmp_path / "paper", body + "open('../far.txt')", files, depends_on="tool")
    build(root)
    names = ["gold.txt", "raw/a.csv", "read.py", "tool/n", "tool/run.sh"]
    hashes = {name: hashlib.sha256((root / name).read_bytes()).hexdigest() for name in names}
    assert lock(root)["inputs"] == hashes

    older = lock(root)
    del older["opened"], older["versions"]["release"], older["inputs"]["gold.txt"]
    write(root, {"results/paper/truedigits.lock": json.dumps(older)})
    assert verify(load_project(root)).problems == ()
    assert validated(write(root, {"tool/n": "5"})) == 17
    assert "tool/n" in [problem.file for problem in verify(load_project(root)).problems]


def test_depends_on_must_name_something(tmp_path):
    with pytest.raises(InputError, match=r"source `runs` names `gold/\*\.csv`, but there is no"):
        prepare(with_reader(tmp_path, "shift = 1", depends_on="gold/*.csv"))


def test_a_file_that_changes_under_a_reader_stops_the_build(tmp_path):
    body = "shift = open('gold').read(); os.system('echo 5 > gold')"
    with pytest.raises(InputError, match="`gold` changed during the build"):
        validated(with_reader(tmp_path, body, {"gold": "1"}))


def test_shards_record_what_their_reader_opens(tmp_path, monkeypatch):
    monkeypatch.setattr(plan, "SHARD_FROM_FILES", 2)
    files = {"gold": "1", "raw/b.csv": RAW["raw/a.csv"]}
    build(root := with_reader(tmp_path, "shift = open('gold').read()", files))
    assert build(write(root, {"gold": "5"}))[0].startswith("read")
    assert [row["value"] for row in json.loads(published(root)["main.json"])["estimates"]] == [7, 7]
    assert lock(root)["opened"] == ["gold"]


def own_metrics(functions, version=1, **keys):
    metrics = {
        name: {"compute": function, "higher_is_better": True, **keys}
        for name, function in functions.items()
    }
    return {
        "version": version,
        "standard": STANDARD,
        "metrics": metrics,
        "sources": {"runs": {"files": "raw/{system}.csv"}},
        "tables": {"main": {**TABLE, "metrics": [*metrics]}},
    }


def values(root):
    return {r["metric"]: r["value"] for r in json.loads(published(root)["main.json"])["estimates"]}


def items(labels, predictions):
    rows = (f"{i},{a},{b}\n" for i, (a, b) in enumerate(zip(labels, predictions, strict=True)))
    return {"raw/a.csv": "item,label,prediction\n" + "".join(rows)}


@pytest.mark.parametrize("version", [1, 2])
def test_each_metric_has_its_own_helpers_and_its_own_files(tmp_path, version):
    code = (
        "import os\nos.chdir(os.path.dirname(__file__))\nweight = int(open('weight').read())\n"
        "def f(label, prediction):\n    from utils import k\n"
        "    return weight * k * (label == prediction).mean()\n"
    )
    files = {"x/m.py": code, "y/m.py": code, "x/utils.py": "k = 1", "y/utils.py": "k = 2"}
    root = write(
        tmp_path, {**files, "x/weight": "1", "y/weight": "1", "n": "", **items("abab", "aaaa")}
    )
    config = own_metrics({"x": "x/m.py:f", "y": "y/m.py:f"}, version, depends_on="n")
    path = [*sys.path]
    build(configure(root, **config))
    assert values(root) == {"x": 0.5, "y": 1.0}
    assert (sys.path, "utils" in sys.modules) == (path, False)
    assert build(write(root, {"y/weight": "3"}))[0] == "analyze main"
    assert values(root) == {"x": 0.5, "y": 3.0}
    assert {"n", "x/weight", "y/utils.py"} <= lock(root)["inputs"].keys()
    assert build(write(root, {"n": "1"}))[0] == "analyze main"


def test_a_project_that_is_built_aside_runs_its_own_code(tmp_path):
    """As `diff` builds a revision, from the folder of today's project."""
    for name, value in (("today", 1), ("then", 2)):
        files = {"m.py": "def f(a, b):\n    return float(open('n').read())", "n": str(value)}
        configure(write(tmp_path / name, files | items("ab", "ab")), **own_metrics({"m": "m.py:f"}))
    with chdir(tmp_path / "today"):
        made = rebuild(load_project(tmp_path / "then"))
    assert json.loads(made["main.json"])["estimates"][0]["value"] == 2


def result(root, body, labels, predictions, files=(), **source):
    code = f"import numpy as np\ndef f(label, prediction):\n    {body}\n"
    write(root, {"m.py": code, **items(labels, predictions), **dict(files)})
    config = own_metrics({"m": "m.py:f"})
    config["sources"]["runs"] |= source
    with chdir(root):
        return json.loads(outcomes(root, **config)[0].presented.files["main.json"])


LABELS, ANSWERS = (
    ["10", "11", "12", "13", "14", "1", "16", "17"],
    ["[invalid]", "11", "1", "13.0", "1", "1", "1", "17"],
)


@pytest.mark.parametrize(
    ("body", "value"),
    [
        ("return np.mean(label == prediction)", 4 / 8),
        ("return np.mean(prediction == 1)", 4 / 8),
        ("return len({*label} & {*prediction})", 4),
        ("return (label == prediction).reshape(4, 2).mean()", 4 / 8),
        # These were written for text.
        ("return np.mean([str(a) == b for a, b in zip(label, prediction)])", 3 / 8),
        ("return np.mean([each.isdigit() for each in prediction])", 6 / 8),
    ],
)
def test_one_word_among_numbers_spoils_no_other_row(tmp_path, body, value):
    assert result(tmp_path, body, LABELS, ANSWERS)["estimates"][0]["value"] == value


def test_mostly_words_beside_numbers_and_a_function_that_sorts(tmp_path):
    body = "from sklearn.metrics import accuracy_score as a; return a(label, prediction)"
    found = result(tmp_path, body, "1234", ["1", "?", "no idea", "?"])
    assert found["estimates"][0]["value"] == 1 / 4


def test_mostly_words_beside_labels_that_have_a_word_too(tmp_path):
    labels, answers = ["1", "2", "3", "1/2"], ["1.0", *["[invalid]"] * 3]
    found = result(tmp_path, "return np.mean(label == prediction)", labels, answers)
    assert found["estimates"][0]["value"] == 1 / 4


def test_a_function_that_needs_numbers_is_refused_with_a_remedy_that_works(tmp_path):
    body = "return np.mean(prediction >= label)"
    labels, answers = ["9", "9", "10", "10"], ["10", "9", "10", "[invalid]"]
    with pytest.raises(InputError, match=r"raw/a.csv, line 5: `prediction` is \[invalid\]"):
        result(tmp_path, body, labels, answers)
    found = result(tmp_path, body, labels, answers, recode={"prediction": {"[invalid]": "0"}})
    assert found["estimates"][0]["value"] == 3 / 4


def test_long_integers_keep_their_last_digits(tmp_path):
    labels = [10**20 + each for each in range(4)]
    found = result(tmp_path, "return np.mean(label == prediction)", labels, labels[:1] * 4)
    assert found["estimates"][0]["value"] == 1 / 4


def test_a_helper_that_python_passes_over_is_pointed_out(tmp_path):
    body = "import statistics, near; return statistics.mean(label.tolist())"
    files = {"statistics.py": "mean = max", "near.py": ""}
    warnings = result(tmp_path, body, "1234", "1234", files)["warnings"]
    (message,) = (each["message"] for each in warnings if each["code"] == "shadowed-module")
    assert "`import statistics`" in message
