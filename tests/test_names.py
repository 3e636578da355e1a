"""A type's name has one meaning in the package."""

import ast
from collections import defaultdict

from tests.support import ROOT

SOURCE = ROOT / "src/truedigits"


def type_names(path):
    """Its classes, and the aliases that are named like classes."""
    for node in ast.parse(path.read_text(encoding="utf-8")).body:
        if isinstance(node, ast.ClassDef):
            yield node.name.lstrip("_")
        elif isinstance(node, ast.Assign) and isinstance(node.targets[0], ast.Name):
            name = node.targets[0].id.lstrip("_")
            if name[:1].isupper() and not name.isupper():
                yield name


def test_no_type_name_is_defined_twice():
    homes = defaultdict(list)
    for path in SOURCE.rglob("*.py"):
        for name in type_names(path):
            homes[name].append(path.relative_to(SOURCE).as_posix())
    # Each kind has its `Spec`, and the public `truedigits.Table` cannot be renamed.
    homes["Spec"] = [home for home in homes["Spec"] if not home.endswith("/spec.py")]
    homes["Table"].remove("api.py")
    assert {name: paths for name, paths in homes.items() if len(paths) > 1} == {}
