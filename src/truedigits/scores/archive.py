"""Columns on disk, as `.npy` records in a row: no pickles, no timestamps, and quick to load."""

from __future__ import annotations

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from truedigits.scores.coded import Coded, PackedNames


def write(path: Path, header: str, columns: Mapping[str, Coded | NDArray[Any]]) -> None:
    contents = {name: isinstance(column, Coded) for name, column in columns.items()}
    with path.open("wb") as stream:
        stream.write(json.dumps([header, contents]).encode() + b"\n")
        for column in columns.values():
            if isinstance(column, Coded):
                names = PackedNames.of(column.names)
                arrays = [names.data, names.offsets, column.codes]
            else:
                arrays = [column]
            for array in arrays:
                np.save(stream, array, allow_pickle=False)


def read(path: Path) -> tuple[str, dict[str, Any]]:
    with path.open("rb") as stream:
        header, contents = json.loads(stream.readline())

        def array() -> Any:
            return np.load(stream, allow_pickle=False)

        return header, {
            name: Coded(PackedNames(array(), array()), array()) if coded else array()
            for name, coded in contents.items()
        }


def group(columns: Mapping[str, Any], kind: str) -> dict[str, Any]:
    """The columns that were written as `kind:name`, by name."""
    prefix = f"{kind}:"
    return {
        name.removeprefix(prefix): column
        for name, column in columns.items()
        if name.startswith(prefix)
    }
