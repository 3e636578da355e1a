"""Checks and corrections for data that would mislead a test: dependent runs, and selection."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import partial

from truedigits.errors import refusal
from truedigits.inference.means import StatisticalTest
from truedigits.inference.observations import Observations, described
from truedigits.inference.pair import Pair
from truedigits.model.estimate import Estimate, alpha_of
from truedigits.model.findings import BuildWarning
from truedigits.scores.replication import Replication
from truedigits.stats.arrays import Floats


def require_independent_runs(replications: Iterable[Replication], kind: str) -> None:
    if not all(each.is_independent for each in replications):
        raise refusal(
            f"`kind: {kind}` needs independent runs. Splits of one data set are not, and neither "
            "are templates that are crossed with seeds.",
            "Use `kind: comparison` or `kind: leaderboard`, which allow for that.",
        )


def require_unselected(selected: Iterable[str], kind: str) -> None:
    """`selected` are the table's metrics that chose their own runs."""
    if metric := next(iter(selected), None):
        raise refusal(
            f"`{metric}` was selected on itself, which `kind: {kind}` cannot allow for.",
            "Choose by a validation metric. To print the tests all the same, with a note that "
            "they are optimistic, set `selected: warn` on the table.",
        )


def method_not_applied(message: str) -> BuildWarning:
    note = "Where the chosen method does not suit the data, the default one is used."
    return BuildWarning("method-not-applied", message, note)


def selection_corrected(pair: Pair, at: Callable[[float], Estimate], level: float) -> Estimate:
    """Bonferroni's rule repairs a choice among candidates. None repairs one within each run."""
    if pair.tried is None:
        reason = "each run was selected on this very score"
        bare = Estimate(value=at(level).value, method="withheld", reason=reason)
        return described(bare, pair.a, pair.b)
    if pair.tried == 1:
        return at(level)
    found = at(1 - alpha_of(level) / pair.tried)
    return replace(found, p=found.p and min(found.p * pair.tried, 1.0))


@dataclass(frozen=True, eq=False)
class _Guard(StatisticalTest):
    test: StatisticalTest

    def estimate(self, cell: Observations, level: float) -> Estimate:
        return self.test.estimate(cell, level)

    def expect(self, cell: Observations) -> None:
        self.test.expect(cell)

    def check(self, cells: Sequence[Observations]) -> None:
        self.test.check(cells)


@dataclass(frozen=True, eq=False)
class IndependentRuns(_Guard):
    """A chosen method would rank or resample the runs as if they were independent."""

    default: StatisticalTest
    method: str
    warnings: list[BuildWarning]

    def estimate(self, cell: Observations, level: float) -> Estimate:
        return self._for(cell).estimate(cell, level)

    def difference(self, pair: Pair, level: float) -> Estimate:
        return self._for(pair.a, pair.b, borrows=any(pair.borrowed)).difference(pair, level)

    def _for(self, *cells: Observations, borrows: bool = False) -> StatisticalTest:
        totals = any(leaf.grid is None for cell in cells for leaf, _ in cell.leaves)
        if any(cell.has_summaries for cell in cells):
            why = "needs the single runs, which a finished summary does not give"
        elif not all(cell.has_independent_runs for cell in cells):
            why = "needs independent runs, which folds and crossed templates are not"
        elif totals and (borrows or any(cell.moderated for cell in cells)):
            why = "cannot use a borrowed seed variance"
        else:
            return self.test
        message = f"`method: {self.method}` {why}. The default method is used there."
        self.warnings.append(method_not_applied(message))
        return self.default


@dataclass(frozen=True, eq=False)
class SelectionCorrected(_Guard):
    """For scores that were selected on themselves."""

    def difference(self, pair: Pair, level: float) -> Estimate:
        return selection_corrected(pair, partial(self.test.difference, pair), level)

    def p(self, pair: Pair, level: float) -> float | None:
        p = self.test.p(pair, level) if pair.tried else None
        return p and min(p * (pair.tried or 1), 1.0)

    def known_p(self, cells: Sequence[Observations]) -> Floats:
        is_selected = any(cell.tried != 1 for cell in cells)
        return super().known_p(cells) if is_selected else self.test.known_p(cells)
