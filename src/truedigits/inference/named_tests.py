"""A chosen test in place of the default one: exact, rank or permutation."""

from __future__ import annotations

from dataclasses import dataclass, replace

from truedigits.config.study import Rules
from truedigits.config.table import MethodName
from truedigits.inference.guards import method_not_applied
from truedigits.inference.linearized import is_calibration
from truedigits.inference.means import StatisticalTest
from truedigits.inference.observations import Observations, described
from truedigits.inference.pair import Pair
from truedigits.model.estimate import Estimate, alpha_of
from truedigits.model.findings import BuildWarning
from truedigits.stats.arrays import Floats, Ints
from truedigits.stats.exact_tests import exact_mcnemar, paired_permutation, two_sample_permutation
from truedigits.stats.normal import SMALLEST_P
from truedigits.stats.proportions import clopper_pearson
from truedigits.stats.ranks import mann_whitney, signed_rank, smallest_rank_p
from truedigits.stats.spread import Spread, symmetric

_NEEDS = {
    "clopper-pearson": "one run's share of independent items",
    "exact-mcnemar": "one run of each system on the same independent items, right or wrong",
    "wilcoxon": "`paired_seeds`, or one run of each with scores on the same independent items",
    "mann-whitney": "several {runs} of each system, or one run of each on items of its own",
    "permutation": "several {runs} of each system, or one run of each with per-item results",
}


@dataclass(frozen=True)
class _Exchangeable:
    """The values that a test takes to be exchangeable, and how their mean difference varies."""

    a: Floats
    b: Floats
    paired: bool
    spread: Spread
    clusters: Ints | None = None


@dataclass(frozen=True, eq=False)
class NamedTest(StatisticalTest):
    """A test sees one kind of unit: runs where both systems have several, else items."""

    fallback: StatisticalTest
    rules: Rules
    warnings: list[BuildWarning]
    method: MethodName

    def estimate(self, cell: Observations, level: float) -> Estimate:
        if self.method == "clopper-pearson":
            if cell.successes is not None and cell.n_items:
                found = clopper_pearson(cell.successes, cell.n_items, level=level)
                return described(replace(found, value=cell.value), cell)
            self._skip(cell)
        return self.fallback.estimate(cell, level)

    def difference(self, pair: Pair, level: float) -> Estimate:
        if self.method == "clopper-pearson":
            return self.fallback.difference(pair, level)
        a, b = pair.a, pair.b
        # On right-or-wrong answers, the permutation test is McNemar's exact one.
        if pair.discordant and self.method in ("exact-mcnemar", "permutation"):
            found = exact_mcnemar(*pair.discordant, len(a.by_item), level=level)
            return described(found, a, b, spread=pair.spread)
        units = _units(pair)
        if units is None or not self._applies(pair, units):
            self._skip(a)
            return self.fallback.difference(pair, level)
        if units.spread.runs and pair.spread.items:
            message = (
                f"`method: {self.method}` compares the {a.replicate.plural} of `{a.metric}` and "
                "leaves out the noise of the items, so its verdicts hold for this test set only."
            )
            self.warnings.append(BuildWarning("seeds-only-test", message))
        test = self._permuted if self.method == "permutation" else self._ranked
        return described(test(pair, units, level), a, b, spread=units.spread)

    def _applies(self, pair: Pair, units: _Exchangeable) -> bool:
        over_runs = bool(units.spread.runs)
        if self.method == "permutation":
            return over_runs or not is_calibration(pair.a)
        plain = over_runs or (units.clusters is None and not pair.a.linearized)
        if self.method == "wilcoxon":
            return plain and units.paired
        return self.method == "mann-whitney" and plain and (over_runs or not units.paired)

    def _permuted(self, pair: Pair, units: _Exchangeable, level: float) -> Estimate:
        resamples, seed = self.rules.resamples, str(pair.a.key.setting.name)
        if units.paired:
            gaps = pair.by_run if units.spread.runs else pair.by_item
            found = paired_permutation(
                gaps, clusters=units.clusters, resamples=resamples, level=level, seed=seed
            )
        else:
            found = two_sample_permutation(
                units.a, units.b, resamples=resamples, level=level, seed=seed
            )
        if found.ci is None and units.spread.variance:
            self._too_few(pair)
        ci = found.ci and (min(found.ci[0], pair.value), max(found.ci[1], pair.value))
        return replace(found, value=pair.value, ci=ci, se=units.spread.variance**0.5)

    def _ranked(self, pair: Pair, units: _Exchangeable, level: float) -> Estimate:
        """Ranks say nothing of the mean, so the difference of means keeps its t interval."""
        paired, alpha = self.method == "wilcoxon", alpha_of(level)
        test = (signed_rank if paired else mann_whitney)(units.a, units.b)
        found = symmetric(pair.value, units.spread, level=level, method=self.method, null=0)
        if smallest_rank_p(len(units.a), None if paired else len(units.b)) >= alpha:
            self._too_few(pair)
        opposed = test.p < alpha and test.effect * pair.value <= 0
        if opposed or (found.p is not None and (found.p < alpha) != (test.p < alpha)):
            outcome = "Their signs differ, so there is no" if opposed else "The test gives the"
            message = (
                f"For `{pair.a.system}` against `{pair.b.system}`, the rank test and the interval "
                f"of the mean `{pair.a.metric}` disagree. {outcome} verdict."
            )
            note = "A rank test need not agree with the interval of the mean difference."
            self.warnings.append(BuildWarning("test-disagrees", message, note, pair.a.key.setting))
        return replace(found, p=None if opposed else max(test.p, SMALLEST_P))

    def _too_few(self, pair: Pair) -> None:
        message = (
            f"`method: {self.method}` has too few values of `{pair.a.metric}` ever to give a p "
            f"below {self.rules.alpha:g}, however large the difference. "
            f"Add {pair.a.replicate.plural}, or remove `method`."
        )
        note = "With so few values, this test cannot resolve any difference."
        self.warnings.append(BuildWarning("test-too-few", message, note))

    def _skip(self, cell: Observations) -> None:
        needs = _NEEDS[self.method].format(runs=cell.replicate.plural)
        message = (
            f"`method: {self.method}` needs {needs}. "
            f"Where `{cell.metric}` lacks that, the default method is used."
        )
        self.warnings.append(method_not_applied(message))


def _units(pair: Pair) -> _Exchangeable | None:
    a, b = pair.a, pair.b
    if min(len(a.runs), len(b.runs)) > 1:
        return _Exchangeable(a.runs, b.runs, pair.paired_runs, Spread(pair.spread.runs))
    if max(a.n_runs, b.n_runs) > 1 or a.grid is None or b.grid is None:
        return None
    if not pair.same_items and (a.n_clusters or b.n_clusters):
        return None
    return _Exchangeable(a.by_item, b.by_item, pair.same_items, pair.spread, a.clusters)
