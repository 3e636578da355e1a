"""Files that a browser, a file manager or an editor has copied, such as `seed2 (1).csv`."""

from __future__ import annotations

import re

import numpy as np
import pandas as pd

from truedigits.config.source import Request
from truedigits.errors import count, listing
from truedigits.model.findings import BuildWarning
from truedigits.scores import tidy
from truedigits.scores.categoricals import names_of, used
from truedigits.scores.log import ReadLog
from truedigits.scores.tidy import FILE, LINE, ids

_COPY = r"(?:copy|kopie|copie|copia|cópia|копия|副本|コピー)"
_MARK = re.compile(
    rf"(?: ?\(\d+\)|[ _-]+{_COPY}(?: \(?\d+\)?)?| \([^()/]*{_COPY}[^()/]*\)"
    r"|[._-](?:old|bak|backup|orig|checkpoint)|(?<=\d) \d)(?=[./]|$)|(?:^|(?<=/))copy of ",
    re.IGNORECASE,
)


def without_copies(frame: pd.DataFrame, request: Request, log: ReadLog) -> pd.DataFrame:
    """An exact copy that would count as one more run is left out. Any other gets a warning."""
    file = ids(frame, FILE)
    paths = {*names_of(file)}
    marked = {path: _MARK.sub("", path) for path in sorted(paths) if _MARK.search(path)}
    replicates = [key for key in request.roles.replicates if key in frame]
    exact, doubtful = {}, {}
    for path, original in ((path, own) for path, own in marked.items() if own in paths):
        copy, first = frame[np.asarray(file == path)], frame[np.asarray(file == original)]
        runs = (name for key in replicates for name in used(ids(copy, key)))
        is_a_run = any(map(_MARK.search, runs))
        is_same = _contents(copy).equals(_contents(first))
        if is_a_run and is_same:
            exact[path] = original
        elif len(copy) and (is_a_run or is_same or request.source.rows == "seeds"):
            doubtful[path] = original
    if exact:
        message = (
            f"Left out {listing(exact, 3)}: it is named as a copy of {listing(exact.values(), 3)} "
            "and has the same results, so it is no further run. Remove it."
        )
        note = f"Left out: {count(len(exact), 'copied file')}."
        log.warnings.append(BuildWarning("copied-file", message, note))
    if doubtful:
        message = (
            f"{listing(doubtful, 3)} is named as a copy of {listing(doubtful.values(), 3)}, and is "
            "read as results of its own. If only one of them counts, remove the other."
        )
        log.warnings.append(BuildWarning("copied-file", message))
    return tidy.take_rows(frame, ~np.asarray(file.isin([*exact]))) if exact else frame


def _contents(rows: pd.DataFrame) -> pd.DataFrame:
    """Without their place, and without the mark in the keys that the path gives."""
    rows = rows.drop(columns=[FILE, LINE]).reset_index(drop=True)
    for name in rows.select_dtypes("category").columns:
        rows[name] = [_MARK.sub("", v) if isinstance(v, str) else "" for v in rows[name].tolist()]
    return rows
