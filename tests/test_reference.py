"""The reference pages are complete and up to date."""

import ast
import re

from docs.reference import make
from tests.support import ROOT
from truedigits.audit.report import CODES
from truedigits.cli.schema import schema
from truedigits.pipeline.warnings import SEVERITY
from truedigits.scores.scores import SUMS_UP


def test_the_generated_files_are_up_to_date():
    for path, text in make.files().items():
        found = (ROOT / path).read_text(encoding="utf-8")
        assert found == text, f"{path} is stale. Run: python -m docs.reference.make"


def keys_in_the_schema():
    models = schema()["$defs"]
    return [(name, *pair) for name, model in models.items() for pair in model["properties"].items()]


def test_every_key_has_a_description():
    bare = [(model, key) for model, key, own in keys_in_the_schema() if "description" not in own]
    assert bare == []


def test_the_page_has_every_key_of_the_schema():
    rows = (ROOT / "docs/reference/config.md").read_text(encoding="utf-8").splitlines()
    for model, key, own in keys_in_the_schema():
        start, end = f"| `{key}` |", f"{own.get('description', '')} |"
        assert any(row.startswith(start) and row.endswith(end) for row in rows), (model, key)


def codes_in_the_source(record):
    """What is passed as `code` to this class, or to a function in a module that makes it."""
    texts = [path.read_text(encoding="utf-8") for path in (ROOT / "src").rglob("*.py")]
    modules = [[*ast.walk(ast.parse(text))] for text in texts if re.search(rf"{record}|warn", text)]
    places, assigned = {record: 0}, {}
    for nodes in modules:
        for node in nodes:
            match node:
                case ast.FunctionDef(name, ast.arguments(args=arguments)):
                    names = [each.arg for each in arguments if each.arg != "self"]
                    if "code" in names and f"{record}(" in ast.unparse(node):
                        places[name] = names.index("code")
                case ast.Assign([ast.Name(name)], value) if name == "code" or name.isupper():
                    assigned.setdefault(name, []).append(value)
    for node in (node for nodes in modules for node in nodes if isinstance(node, ast.Call)):
        place = places.get(ast.unparse(node.func).rpartition(".")[2])
        if place is not None:
            for given in node.args[place:][:1] or [
                k.value for k in node.keywords if k.arg == "code"
            ]:
                yield from texts_of(given, assigned)


def texts_of(node, assigned):
    match node:
        case ast.Constant(str(text)) if re.fullmatch(r"[a-z0-9-]+", text):
            yield text
        case ast.JoinedStr(parts):
            yield "".join(part.value if isinstance(part, ast.Constant) else "*" for part in parts)
        case ast.IfExp(_, one, other):
            yield from (*texts_of(one, assigned), *texts_of(other, assigned))
        case ast.Name(name):
            yield from (
                text for each in assigned.get(name, ()) for text in texts_of(each, assigned)
            )


def explained(text):
    """The codes that have both a meaning and a remedy."""
    return re.findall(r"(?m)^\| `([\w*-]+)` \| \S[^|]+\| \S[^|]+\|$", text)


OF_BUILDS, OF_AUDITS = (ROOT / "docs/reference/warnings.md").read_text("utf-8").split("## Audit")
RANKED = [code for code in SEVERITY if code != "?"]


def test_every_warning_that_the_source_can_give_has_one_severity():
    # SUMS_UP only tells the analysis about a level, and is never shown.
    assert sorted({*codes_in_the_source("BuildWarning")} - {SUMS_UP}) == sorted(RANKED)


def test_every_warning_is_explained_the_worst_first():
    assert explained(OF_BUILDS) == RANKED


def test_every_finding_of_the_audit_is_explained():
    assert sorted(explained(OF_AUDITS)) == sorted(CODES)
