"""A design: a metric that gives each cell's observations, and a test that gives their intervals.

The two are independent choices. Any test works on any metric, and gives way to the default one
where it does not suit the data.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from truedigits.config.study import Rules, Study
from truedigits.config.table import MethodName
from truedigits.errors import refusal
from truedigits.inference.bootstrap import BootstrapTest
from truedigits.inference.corpus import CorpusMetric
from truedigits.inference.failures import converged
from truedigits.inference.finished import as_summary
from truedigits.inference.guards import IndependentRuns, SelectionCorrected
from truedigits.inference.judged import JudgedMetric, JudgedTest
from truedigits.inference.linearized import DeltaTest
from truedigits.inference.means import MeanTest, StatisticalTest
from truedigits.inference.metrics import ComputedMetric, MetricReader, RecordedMetric
from truedigits.inference.named_tests import NamedTest
from truedigits.inference.observations import Observations
from truedigits.inference.own_items import on_shared_items
from truedigits.inference.pair import Pair
from truedigits.inference.splits import SplitReader
from truedigits.model.estimate import Estimate, with_ci95
from truedigits.model.findings import BuildWarning
from truedigits.model.keys import Key
from truedigits.scores.scores import GridIds, Scores

_READERS: dict[str | None, Callable[..., MetricReader]] = {
    None: RecordedMetric,
    "judged": JudgedMetric,
    "bleu": CorpusMetric,
    "chrf": CorpusMetric,
}


@dataclass(eq=False)
class Design:
    """Estimates and differences of one metric, as fractions."""

    scores: Scores
    study: Study
    metric: SplitReader
    test: StatisticalTest
    _warnings: list[BuildWarning] = field(default_factory=list)
    _pair: Pair | None = None
    _paired: tuple[Observations, ...] = ()

    @property
    def rules(self) -> Rules:
        return self.study.rules

    def observe(self, key: Key) -> Observations | None:
        """Under the rules in force. None where the cell has no value."""
        if (cell := self.metric.observe(key)) is None:
            return None
        declared = self.study.metric(cell.metric)
        if declared.failed and (runs := self.metric.runs(key)):
            cell = converged(cell, declared.failed, runs.info, self.study, self._warnings)
            if cell is None:
                return None
        if self.study.system(key.compared).deterministic:
            cell = replace(cell, deterministic=True)
        if not declared.compute and (info := self.scores.info.get((key.levels, cell.metric))):
            cell = as_summary(cell, info)
        if cell.tried != 1 and self.rules.selected == "warn":
            cell = replace(cell, tried=1)
        cell = cell.on_fixed_test_set() if self.rules.test_set == "fixed" else cell
        self.test.expect(cell)
        return cell

    def estimate(self, cell: Observations) -> Estimate:
        return with_ci95(lambda level: self.test.estimate(cell, level), self.rules.level)

    def difference(self, a: Observations, b: Observations) -> Estimate:
        return self.test.difference(self.pair(a, b), self.rules.level)

    def p(self, a: Observations, b: Observations) -> float | None:
        return self.test.p(self.pair(a, b), self.rules.level)

    def pair(self, a: Observations, b: Observations) -> Pair:
        """The steps of one comparison share its work, and the next one frees the memory."""
        if self._pair is None or self._paired != (a, b):
            self._pair, self._paired = Pair(*on_shared_items(a, b)), (a, b)
        return self._pair

    def warnings(self, cells: Sequence[Observations]) -> list[BuildWarning]:
        """Those of the metric and the test, once the contest of these cells is analysed."""
        self.test.check(cells)
        return list(self._warnings)


class _BestRun(Design):
    """`compute: best_run`: the value of one run of another metric, as a plain fact."""

    def observe(self, key: Key) -> Observations | None:
        name = key.metric or ""
        declared = self.study.metric(name)
        (of,) = declared.inputs
        if declared.percent != self.study.metric(of).percent:
            raise refusal(
                f"`{name}` is a value of `{of}`, but only one of them is in percent.",
                "Give both the same `percent`.",
            )
        if (cell := super().observe(replace(key, metric=of))) is None:
            return None
        message = (
            f"`{name}` is the best of each cell's runs, which rises with their number and with "
            f"their noise. It gets no interval and no mark: compare the systems by `{of}`."
        )
        note = f"`{name}`: the best single run, which is optimistic."
        self._warnings.append(BuildWarning("best-run", message, note, metric=name))
        best = max if self.study.higher_is_better(of, key.task) else min
        runs = np.array([best(cell.runs)])
        return Observations(key=key, ids=GridIds(()), runs=runs, files=cell.files)


def design_for(scores: Scores, study: Study, name: str, method: MethodName | None = None) -> Design:
    """The design that a metric's `compute` and a table's `method` call for."""
    declared, rules, warnings = study.metric(name), study.rules, list[BuildWarning]()
    if declared.best_run_of:
        plain = design_for(scores, study, declared.best_run_of)
        return _BestRun(scores, study, plain.metric, MeanTest())
    reader = _READERS.get(declared.compute, ComputedMetric)
    metric = SplitReader(scores, lambda own: reader(own, study, name, warnings))
    test: StatisticalTest = MeanTest()
    if declared.compute or method:
        # Under a `method`, this also serves an average that has computed cells among its parts.
        test = DeltaTest(test)
    default = test
    if method in ("bootstrap", "bca"):
        test = BootstrapTest(test, rules, warnings, bca=method == "bca")
    elif method:
        test = NamedTest(test, rules, warnings, method)
    elif declared.function or declared.is_corpus:
        test = BootstrapTest(test, rules, warnings, expanded=True)
    elif declared.compute == "judged":
        test = JudgedTest(test)
    if method:
        test = IndependentRuns(test, default, method, warnings)
    return Design(scores, study, metric, SelectionCorrected(test), warnings)
