"""The hyperparameters in the config file that lies beside a run's results."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import replace
from pathlib import Path, PurePosixPath

from truedigits.errors import InputError
from truedigits.init.evidence import FILE, SET_UP, Evidence
from truedigits.init.words import is_hyperparameter
from truedigits.readers.nested import flatten
from truedigits.readers.tools import read_settings

_NAMES = [
    *(
        f"{name}.{suffix}"
        for name in ("config", "args", "hparams", "params")
        for suffix in ("json", "yaml", "yml")
    ),
    ".hydra/config.yaml",
]


def with_set_ups(evidence: Evidence, root: Path) -> Evidence:
    """Add a column that is equal for the rows whose config files agree."""
    folders = {path: PurePosixPath(path).parent for path in evidence.values(FILE)}
    set_ups = {folder: _set_up(folder, root) for folder in set(folders.values())}
    column = [set_ups[folders[path or ""]] for path in evidence.columns[FILE]]
    return replace(evidence, columns=evidence.columns | {SET_UP: column})


def _set_up(folder: PurePosixPath, root: Path) -> str | None:
    found = []
    for path in (str(folder / name) for name in _NAMES if (root / folder / name).is_file()):
        with suppress(InputError):  # It is no input, so its faults stop nothing.
            settings = flatten(read_settings(path, root), path)
            found += [f"{key}={value}" for key, value in settings.items() if is_hyperparameter(key)]
    return "\n".join(sorted(found)) or None
