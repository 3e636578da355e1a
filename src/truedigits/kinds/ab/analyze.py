"""Each arm against the control: the sample-ratio check, the differences, and what to do."""

from __future__ import annotations

import math
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import TypeVar

from truedigits.config.study import Rules, Study
from truedigits.errors import listing, refusal, suggestion
from truedigits.inference.contest import Contest, contests_of
from truedigits.inference.selection import select_systems
from truedigits.inference.verdicts import judge
from truedigits.inference.warnings import interval_warnings
from truedigits.kinds.ab.spec import Spec
from truedigits.model.estimate import Estimate
from truedigits.model.findings import (
    COUNT,
    STATISTIC,
    BuildWarning,
    Comparison,
    Entry,
    Findings,
    Quantity,
    Result,
)
from truedigits.model.keys import Key, Levels
from truedigits.scores.naming import setting_name
from truedigits.scores.scores import Scores
from truedigits.stats.association import sample_ratio
from truedigits.stats.normal import normal_quantile, z_critical

# Every experiment is checked, so the usual alpha would void one sound experiment in twenty.
MISMATCH_P = 0.001
_DOUBTFUL_P = 0.01
_MOST_GROWTH = 100

R = TypeVar("R", bound=Result)


@dataclass(frozen=True)
class Split:
    """How the units of one setting fell into the arms."""

    setting: Levels
    sizes: dict[str, int]
    planned: dict[str, float]
    test: Estimate

    @property
    def mismatched(self) -> bool:
        return (self.test.p or 0) < MISMATCH_P

    def entry(self) -> Entry:
        return Entry(
            key=Key(setting=self.setting, statistic="sample_ratio"),
            estimate=self.test,
            scale=STATISTIC,
            labels={"check": "failed" if self.mismatched else "passed"},
        )

    def warnings(self) -> list[BuildWarning]:
        if (p := self.test.p or 0) >= _DOUBTFUL_P:
            return []
        sizes = ", ".join(f"`{arm}` {size:,}" for arm, size in self.sizes.items())
        plan = ":".join(f"{share:g}" for share in self.planned.values())
        where = f" of `{setting_name(self.setting)}`" if self.setting else ""
        split = f"The arms{where} hold {sizes}, where {plan} was planned"
        remedy = "If another split was planned, state it as the table's `allocation`."
        if self.mismatched:
            message = f"{split} (p < {MISMATCH_P}). Units were lost or misassigned, which can bias "
            return [
                BuildWarning(
                    "sample-ratio", f"{message}every result, so nothing is decided. {remedy}"
                )
            ]
        message = f"{split} (p = {p:.1g}). That can be chance, but check the assignment. {remedy}"
        return [BuildWarning("sample-ratio-doubt", message)]


def _check_allocation(spec: Spec, arms: Sequence[str], known: Sequence[str]) -> None:
    for arm in spec.allocation:
        if arm not in known:
            raise refusal(f"`allocation` names `{arm}`, which is no arm.", suggestion(arm, known))
    if spec.allocation and (unplanned := [arm for arm in arms if arm not in spec.allocation]):
        raise refusal(f"`allocation` lacks {listing(unplanned)}.", "Give every arm its share.")


def _splits(contests: Sequence[Contest], spec: Spec) -> dict[Levels, Split]:
    """Where units were counted. An N that is declared for all arms proves nothing."""
    sizes: dict[Levels, dict[str, int]] = {}
    counted = set()
    for contest in contests:
        own = sizes.setdefault(contest.setting, {})
        for arm, cell in contest.cells.items():
            # A metric may have dropped units, so the largest count is nearest to those assigned.
            own[arm] = max(own.get(arm, 0), cell.n_clusters or cell.n_items or 0)
            if cell.grid is not None:
                counted.add(contest.setting)
    found = {}
    for setting, own in sizes.items():
        planned = {arm: spec.allocation.get(arm, 1.0) for arm in own}
        can_fail = setting in counted or len({(own[arm], planned[arm]) for arm in own}) > 1
        if len(own) > 1 and all(own.values()) and can_fail:
            found[setting] = Split(
                setting, own, planned, sample_ratio([*own.values()], [*planned.values()])
            )
    return found


def decided(
    comparisons: Sequence[Comparison],
    units: Sequence[int],
    void: Collection[Levels],
    rules: Rules,
) -> tuple[Comparison, ...]:
    """With the label `decision`. `units` are their arms' sizes, and `void` the unsound settings."""
    own = [_decision(each) for each in comparisons]
    arms = [each.key.levels for each in comparisons]
    harmed = {arm for arm, decision in zip(arms, own, strict=True) if decision == "harmful"}
    found = []
    for each, arm, decision, n in zip(comparisons, arms, own, units, strict=True):
        if each.key.setting in void:
            decision = "invalid"
        elif decision == "ship" and arm in harmed:
            decision = "trade-off"
        extras = dict(each.extras)
        if decision == "keep-collecting":
            extras["n_more_needed"] = Quantity(_more(each, n, len(comparisons), rules), COUNT)
        found.append(replace(each, labels={**each.labels, "decision": decision}, extras=extras))
    return tuple(found)


def _decision(comparison: Comparison) -> str:
    ci, sesoi = comparison.estimate.ci, comparison.sesoi
    if comparison.verdict == "worse" and comparison.practical != "negligible":
        return "harmful"
    if ci is None or sesoi is None:
        return "undecided"
    if comparison.practical == "meaningful":
        return "ship"
    best_case = ci[1] if comparison.higher_is_better else -ci[0]
    return "too-small" if best_case < sesoi else "keep-collecting"


def _more(comparison: Comparison, n: int, family: int, rules: Rules) -> Estimate:
    """The further units with which the interval is likely to fall on one side of the sesoi.

    It takes the estimate for the truth, so it is a guide to planning and no evidence.
    """
    estimate, sesoi, z = comparison.estimate, comparison.sesoi, z_critical(rules.level)
    assert estimate.value is not None and estimate.ci is not None and sesoi is not None
    gain = estimate.value if comparison.higher_is_better else -estimate.value
    se, margin = (estimate.ci[1] - estimate.ci[0]) / (2 * z), normal_quantile(rules.power)
    growth = ((z + margin) * se / (gain - sesoi)) ** 2 if gain != sesoi else math.inf
    if gain > sesoi and rules.multiplicity != "none":
        # To ship, the adjusted p must be small as well.
        growth = max(growth, ((z_critical(1 - rules.alpha / family) + margin) * se / gain) ** 2)
    if growth > _MOST_GROWTH:
        reason = f"{_MOST_GROWTH} times the data would not settle an effect of this size"
        return Estimate(value=None, method="projection", reason=reason)
    more = max(n * (growth - 1), 1.0)
    step = 10 ** max(math.floor(math.log10(more)) - 1, 0)
    return Estimate(value=math.ceil(more / step) * step, method="projection")


def analyze(scores: Scores, spec: Spec, study: Study) -> Findings:
    # An experiment's units are always a sample: there is no test set to hold fixed.
    rules = study.rules.model_copy(update={"test_set": "sampled"})
    study = study.model_copy(update={"rules": rules})
    arms = sorted(select_systems(scores, spec, study), key=lambda arm: arm != spec.baseline)
    known = dict.fromkeys(cell.only(*spec.compared).name or "" for cell in scores.cells)
    _check_allocation(spec, arms, list(known))
    contests = [_independent(contest, arms, spec) for contest in contests_of(scores, spec, study)]
    tests = [(c, arm) for c in contests for arm in c.cells if arm != spec.baseline]
    if not tests:
        raise refusal(
            f"an A/B test needs an arm besides the control `{spec.baseline}`, but there is none.",
            "Name the column that holds the arm, as in `columns: {system: variant}`.",
        )
    split = _splits(contests, spec)
    comparisons = decided(
        judge([_unseeded(contest.comparison(arm, spec.baseline)) for contest, arm in tests], rules),
        [(s := contest.cells[arm]).n_clusters or s.n_items or s.n_runs for contest, arm in tests],
        [setting for setting, each in split.items() if each.mismatched],
        rules,
    )
    warnings = [warning for each in split.values() for warning in each.warnings()]
    warnings += [
        each for each in interval_warnings(contests, comparisons, study) if each.code != "one-run"
    ]
    entries = (_unseeded(contest.entry(arm)) for contest in contests for arm in contest.cells)
    return Findings(
        estimates=(*entries, *(each.entry() for each in split.values())),
        comparisons=comparisons,
        warnings=tuple(dict.fromkeys((*warnings, *_without_sesoi(comparisons)))),
    )


def _independent(contest: Contest, arms: Sequence[str], spec: Spec) -> Contest:
    """The control first. Without ids, nothing can pair a unit with one in another arm."""
    if spec.baseline not in contest.cells:
        where = f" on `{setting_name(contest.setting)}`" if contest.setting else ""
        raise refusal(
            f"the control `{spec.baseline}` has no `{contest.metric}`{where}.",
            "Add those results, or narrow the table's `metrics` or `tasks`.",
        )
    present = ((arm, contest.cells[arm]) for arm in arms if arm in contest.cells)
    cells = {arm: cell.unpaired() for arm, cell in present}
    return replace(contest, cells=cells)


def _unseeded(result: R) -> R:
    """An arm is not one run of a method that could be trained again."""
    if result.estimate.n_seeds != 1:
        return result
    return replace(result, estimate=replace(result.estimate, n_seeds=None))


def _without_sesoi(comparisons: Sequence[Comparison]) -> Iterator[BuildWarning]:
    if metrics := dict.fromkeys(each.key.metric for each in comparisons if each.sesoi is None):
        yield BuildWarning(
            "no-sesoi",
            f"No arm can ship on {listing(metrics)}, for want of a `sesoi`. "
            "Declare under `metrics` the smallest gain that would be worth shipping.",
        )
