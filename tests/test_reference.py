"""The generated reference pages are complete and up to date."""

from docs.reference import make
from tests.support import ROOT
from truedigits.cli.schema import schema


def test_the_generated_files_are_up_to_date():
    for path, text in make.files().items():
        found = (ROOT / path).read_text(encoding="utf-8")
        assert found == text, f"{path} is stale. Run: python -m docs.reference.make"


def keys_in_the_schema():
    models = schema()["$defs"]
    return [(name, *pair) for name, model in models.items() for pair in model["properties"].items()]


def test_every_key_has_a_description():
    # `truedigits schema` writes the entry of `standard` itself.
    bare = [(model, key) for model, key, own in keys_in_the_schema() if "description" not in own]
    assert {*bare} <= {("Config", "standard")}


def test_the_page_has_every_key_of_the_schema():
    rows = (ROOT / "docs/reference/config.md").read_text(encoding="utf-8").splitlines()
    for model, key, own in keys_in_the_schema():
        start, end = f"| `{key}` |", f"{own.get('description', '')} |"
        assert any(row.startswith(start) and row.endswith(end) for row in rows), (model, key)
