"""Warnings about folds and templates that may not be what the config takes them for."""

from __future__ import annotations

import re
from collections.abc import Iterator

from truedigits import vocabulary
from truedigits.config.source import SAMPLE, Request
from truedigits.model.findings import BuildWarning
from truedigits.model.variance import FOLDS, SEEDS
from truedigits.readers.fields import folded
from truedigits.scores.log import ReadLog
from truedigits.scores.naming import cell_name
from truedigits.scores.scores import Runs, Scores

_MOST_FOLDS = 10
"""More are usually several repetitions, numbered in one column."""


def replicate_warnings(scores: Scores, request: Request, log: ReadLog) -> Iterator[BuildWarning]:
    """Each once for a source."""
    grids, on_source = scores.grids, f"on source `{request.name}`"
    seeded = [grid for grid in grids if grid.n_seeds > 1 and SEEDS in grid.replication.sources]
    if seeded and (name := _fold_read_as_seed(seeded[0], request, log)):
        yield BuildWarning(
            "folds-as-seeds",
            f"`{name}` is read as seeds, but is named like the folds of a cross-validation. Folds "
            "share their training data, so as seeds they get intervals that are far too narrow. "
            f"Map it as `fold` {on_source}, or for random splits state their `test_share`.",
            "The seeds appear to be cross-validation folds, so intervals may be too narrow.",
        )
    sampled = any(grid.items is not None and grid.has_samples for grid in grids)
    if sampled and (name := _read_as(SAMPLE, "samples", vocabulary.LIKE_TEMPLATE, request, log)):
        yield BuildWarning(
            "templates-as-samples",
            f"`{name}` is read as repeated answers, but is named like the wordings of a prompt. "
            "A wording moves all items at once, so as samples they get intervals that are far too "
            f"narrow. Map it as `template` {on_source}.",
            "Intervals hold for these prompt templates only.",
        )
    splits = [grid for grid in grids if grid.replication.test_share]
    if alike := next((g for g in splits if g.split_items and not g.split_items.share), None):
        yield BuildWarning(
            "same-test-items",
            f"Every split of {cell_name(alike.cell)} has the same item ids, which are taken to "
            "start again in each. If all were scored on one held-out test set, map the folds as "
            f"`seed` {on_source}, so that the noise of that test set counts.",
        )
    unstated = (grid for grid in splits if not grid.info.test_share)
    guessed = (grid for grid in unstated if not (grid.split_items and grid.split_items.share))
    share = min((grid.replication.test_share or 1 for grid in guessed), default=1)
    if (k := round(1 / share)) > _MOST_FOLDS:
        yield BuildWarning(
            "many-folds",
            f"Each of {k:,} folds is taken to test on 1/{k} of the data. If these are repeated "
            "cross-validation or random splits, the intervals are far too narrow. State the true "
            f"share {on_source}, such as `test_share: 0.2`.",
        )


def _fold_read_as_seed(grid: Runs, request: Request, log: ReadLog) -> str | None:
    """Its name, or else the first id."""
    first = next(iter(grid.levels.get(SEEDS.key, ())), "")
    named = _read_as(SEEDS.key, "seeds", vocabulary.LIKE_FOLD, request, log)
    return named or (first if FOLDS.key in first.casefold() else None)


def _read_as(key: str, rows: str, like: str, request: Request, log: ReadLog) -> str | None:
    """A field or a pattern with such a name, which gives the key its values."""
    source = request.source
    numbered = log.first_file().unused if source.rows == rows else ()
    fields = (source.columns.get(key, ""), *numbered)
    before_key = re.compile(rf"(?<![a-z]){like}[_ =./-]?\{{{key}\b", re.IGNORECASE)
    found = [name for name in fields if vocabulary.is_like(like, folded(name))]
    found += filter(before_key.search, (*source.files, *source.columns.values()))
    return next(iter(found), None)
