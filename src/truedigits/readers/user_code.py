"""Calling a user's own `file.py:function`."""

from __future__ import annotations

import ast
import os
import sys
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager, redirect_stdout
from pathlib import Path
from types import ModuleType
from typing import Any

from truedigits.errors import InputError, refusal, suggestion


def load_function(reference: str, root: Path) -> Callable[..., Any]:
    """The function, from its file as that is now. Imports start beside it, or at the root."""
    file, _, name = reference.rpartition(":")
    path = (root / file).resolve()
    if not path.is_file():
        raise refusal(
            f"there is no file `{file}` for `{reference}`.", "Paths start at the project's root."
        )
    module = sys.modules[f"_user_{path.stem}"] = ModuleType(f"_user_{path.stem}")
    module.__file__ = str(path)
    sys.path += [each for each in (str(path.parent), str(root.resolve())) if each not in sys.path]
    with blamed_on(reference, root, "while it was loaded"):
        exec(compile(path.read_bytes(), str(path), "exec"), vars(module))
    function: Callable[..., Any] | None = getattr(module, name, None)
    if not callable(function):
        defined = [key for key, value in vars(module).items() if callable(value)]
        raise refusal(f"there is no function `{name}` here.", suggestion(name, defined), file=file)
    return function


def code_files(reference: str, root: Path) -> list[str]:
    """The function's file and the user's files that it imports, so that an edit to any counts."""
    first = reference.rpartition(":")[0]
    files = [first]
    for file in files:
        for level, module in _imports(root / file):
            folders = (
                [Path(file).joinpath(*[".."] * level)] if level else [Path(first).parent, Path()]
            )
            stems = (os.path.normpath(Path(folder, *module.split("."))) for folder in folders)
            for name in (stem + end for stem in stems for end in (".py", "/__init__.py")):
                if name not in files and (root / name).is_file():
                    files.append(name)
    return files


def _imports(path: Path) -> Iterator[tuple[int, str]]:
    """Each module that a file may import, with its packages, and how many dots lead its name."""
    try:
        tree = ast.parse(path.read_bytes())
    except (OSError, SyntaxError, ValueError):
        return  # Loading the file reports it.
    for node in ast.walk(tree):
        for alias in node.names if isinstance(node, ast.Import | ast.ImportFrom) else ():
            parts = f"{getattr(node, 'module', None) or ''}.{alias.name}".strip(".").split(".")
            for size in range(len(parts)):
                yield getattr(node, "level", 0), ".".join(parts[: size + 1])


@contextmanager
def blamed_on(reference: str, root: Path, when: str) -> Iterator[None]:
    """Turn whatever the user's code raises into a message that names its line."""
    file = reference.rpartition(":")[0]
    try:
        # What it prints must stay out of a command's JSON.
        with redirect_stdout(sys.stderr):
            yield
    except InputError:
        raise
    except (Exception, SystemExit) as error:
        path = str((root / file).resolve())
        frames = traceback.extract_tb(error.__traceback__)
        lines = [frame.lineno for frame in frames if frame.filename == path]
        line = lines[-1] if lines else error.lineno if isinstance(error, SyntaxError) else None
        cause = error.msg if isinstance(error, SyntaxError) else error
        message = f"`{reference}` failed {when}: {type(error).__name__}: {cause}"
        raise refusal(message, file=file, line=line) from None
