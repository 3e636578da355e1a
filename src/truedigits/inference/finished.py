"""Cells that the files give as a mean, an SD and a number of runs. The single runs are unknown."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from truedigits.config.study import Study
from truedigits.config.table import TableSpec
from truedigits.errors import listing, refusal
from truedigits.inference.observations import GivenMean, Observations
from truedigits.model.findings import BuildWarning
from truedigits.model.variance import FOLDS, SPLITS
from truedigits.scores.naming import cell_name
from truedigits.scores.replication import Replication
from truedigits.scores.scores import ColumnInfo, GridIds, Scores

_ROUNDED_SHARE = 0.02
"""Test sets that add up to the data set within this share are folds, as three of 0.33 are."""


def as_summary(cell: Observations, info: ColumnInfo) -> Observations:
    """The cell of one row, as the mean of the runs that this row stands for."""
    if (summary := info.summary) is None:
        return cell
    cell = replace(cell, step=summary.step)
    if not summary.hides_runs or (cell.deterministic and not summary.sd):
        return cell
    given = GivenMean(cell.value, summary)
    cell = replace(cell, ids=GridIds(), runs=np.empty(0), given=given)
    if not (share := info.test_share):
        return cell
    source = FOLDS if abs(share * cell.n_runs - 1) < _ROUNDED_SHARE else SPLITS
    return replace(cell, replication=Replication(source, share), n_items=None, bounded=False)


def require_single_runs(scores: Scores, spec: TableSpec, study: Study) -> None:
    """Refuse what a table asks of a summary that only the runs themselves could give."""
    summed = {
        column: cell
        for (cell, column), info in reversed([*scores.info.items()])
        if info.hides_runs and spec.shows(cell)
    }
    needs: dict[str, str] = {}
    for name in (*spec.metrics_in_use(study), *([spec.tune.by] if spec.tune else [])):
        metric = study.metric(name)
        columns = metric.required_columns(name)
        if metric.compute:
            needs |= dict.fromkeys(columns, f"`compute: {metric.compute}` of `{name}`")
        elif metric.failed:
            needs[name] = f"`failed` of `{name}`"
    for use in spec.all_column_uses(study):
        if spec.tune and spec.tune.per_seed:
            needs[use.name] = "`per_seed` of `tune`"
        elif not spec.takes_summaries:
            needs[use.name] = f"`kind: {spec.kind}`"
    if column := next(filter(summed.__contains__, needs), None):
        raise refusal(
            f"{needs[column]} needs the single runs, but `{column}` of "
            f"{cell_name(summed[column])} is a finished summary.",
            "Give each run's own score. A summary serves a plain mean in a leaderboard, a "
            "comparison, a curve, a table of ranks or a power check.",
        )


def summary_warnings(cells: Sequence[Observations]) -> Iterator[BuildWarning]:
    given = [(cell, cell.given) for cell in cells if cell.given]

    def names(some: Sequence[Observations]) -> str:
        return listing(dict.fromkeys(cell.place for cell in some), 5)

    def metrics(some: Sequence[Observations]) -> str:
        return listing(dict.fromkeys(cell.metric for cell in some))

    if some := [cell for cell, own in given if own.summary.n is None]:
        yield BuildWarning(
            "no-n-seeds",
            f"The files give a spread of {metrics(some)}, but not the number of runs behind it, "
            "so those means get no interval and no test. State it on the source, as in "
            "`n_seeds: 5`, or name its field with `columns: {n_seeds: FIELD}`.",
        )
    if some := [cell for cell, own in given if own.summary.n and own.summary.sd is None]:
        yield BuildWarning(
            "no-spread",
            f"{metrics(some)} of {names(some)} is a mean of several runs without their spread, so "
            "it gets no interval and no test. Fill the spread in, or name its field under the "
            "source's `sd` or `se`. If it is one run, give its row an `n_seeds` of 1.",
        )
    if some := [cell for cell, own in given if own.is_coarse]:
        yield BuildWarning(
            "coarse-summary",
            f"The files round {metrics(some)} of {names(some)} so coarsely that the rounding "
            "matters beside the noise. The intervals are widened for that, and a spread of 0 "
            "counts as half a step of its last digit. More digits would narrow them.",
            "Intervals allow for the rounding of the given means and spreads.",
        )
