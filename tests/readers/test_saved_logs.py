"""A tool's text files, once an editor, Windows or gzip has been at them, give the same records."""

import gzip

import pytest

from tests.readers.test_damaged_logs import EXAMPLES
from tests.support import write
from truedigits import readers
from truedigits.config.source import Request, Source
from truedigits.readers.sheet import RawFile

VARIANTS = [
    lambda text: text.encode("utf-8-sig"),
    lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    lambda text: (text.rstrip("\n") + "\n\n").encode(),
    lambda text: gzip.compress(text.encode()),
]
TEXTS = [name for name, (_, files) in EXAMPLES.items() if str in map(type, files.values())]


def records(root, kind, files):
    request = Request(name="main", source=Source(files="*"), column_uses=())
    matched = [RawFile(path) for path in (files if kind == "lm-eval" else list(files)[:1])]
    found = readers.module(kind).read(matched, request, write(root, files))
    return repr([dict(each.columns) if hasattr(each, "columns") else each for each in found])


@pytest.mark.parametrize("example", TEXTS)
def test_saved_variants(tmp_path, example):
    kind, files = EXAMPLES[example]
    clean = records(tmp_path, kind, files)
    for variant in VARIANTS:
        assert records(tmp_path, kind, {n: variant(text) for n, text in files.items()}) == clean
