"""One analysis of variance for each task and metric, with its pairwise follow-up."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np

from truedigits.config.study import Study
from truedigits.errors import refusal
from truedigits.inference.contest import Column, task_columns
from truedigits.inference.observations import Sample
from truedigits.inference.selection import select_pairs
from truedigits.inference.verdicts import judge
from truedigits.inference.warnings import cautions
from truedigits.kinds.anova.spec import Spec
from truedigits.model.estimate import Estimate
from truedigits.model.findings import (
    COUNT,
    DIFFERENCE,
    EXPLAINED,
    POINTS,
    STATISTIC,
    TWO_DIGITS,
    BuildWarning,
    Comparison,
    Entry,
    Findings,
    Quantity,
    Scale,
)
from truedigits.model.keys import Key, Levels
from truedigits.readers.keys import where_is
from truedigits.scores.coded import Coded, Floats, stretches
from truedigits.scores.scores import Scores
from truedigits.stats.anova import (
    Effect,
    Factorial,
    Sampling,
    Untestable,
    independent,
    repeated,
    variance_shares,
    welch_f,
)
from truedigits.stats.spread import is_constant


def levels_of(factor: str, samples: Sequence[Sample], scores: Scores) -> Coded:
    """Run by run. Systems keep the table's order, and other levels are in natural order."""
    if factor == "system":
        codes = np.repeat(np.arange(len(samples)), [sample.n_seeds for sample in samples])
        return Coded([sample.system for sample in samples], codes)
    return Coded.of(level for sample in samples for level in _of_runs(factor, sample, scores))


def _of_runs(factor: str, sample: Sample, scores: Scores) -> list[str]:
    rows = scores.rows(factor, system=sample.system, task=sample.task)
    seeds = rows.keys["seed"]
    found = {
        seeds.at(run.start): rows.text(factor).take(run).used()
        for run in (stretches(seeds.codes) if len(rows) else [])
    }
    levels = []
    for seed in sample.seeds or (None,):
        place = where_is(sample.system, sample.task) + (f", seed `{seed}`" if seed else "")
        if seed not in found:
            raise refusal(
                f"{place} has no value of the factor `{factor}`.",
                "Give every run one, such as `none`, or leave the system out with `systems`.",
            )
        if len(own := found[seed]) > 1:
            raise refusal(
                f"the factor `{factor}` is both `{own[0]}` and `{own[1]}` within {place}.",
                "A factor describes a whole run. For a property of items, use `kind: association`.",
            )
        levels.append(own[0])
    return levels


def item_sets(samples: Sequence[Sample]) -> list[list[Sample]]:
    """Systems that share their items. One with totals alone stands by itself."""
    sets: dict[int | str, list[Sample]] = {}
    for each in samples:
        sets.setdefault(int(each.items.codes[0]) if each.items else each.system, []).append(each)
    return list(sets.values())


def item_noise(samples: Sequence[Sample]) -> Sampling | None:
    """Run by run. None where nothing is known about the items, or they are fixed."""
    sets = [group for group in item_sets(samples) if group[0].spread.items]
    if not sets:
        return None
    owner = np.repeat([sample.system for sample in samples], [s.n_seeds for s in samples])
    blocks, dfs = [], []
    for group in sets:
        own = _of_one_set(group)
        # Only the loadings' products with each other matter, and QR keeps those in less room.
        loadings = np.asarray(np.linalg.qr(own.loadings.T, mode="r")).T
        block = np.zeros((len(owner), loadings.shape[1]))
        block[np.isin(owner, [sample.system for sample in group])] = loadings
        blocks.append(block)
        dfs.append(own.df)
    return Sampling(np.hstack(blocks), min(dfs))


def by_system(runs: Sampling, n_seeds: int) -> tuple[Sampling, Sampling]:
    """The noise of each system's mean, and the part of it that also shows between its seeds."""
    loadings = runs.loadings.reshape(-1, n_seeds, runs.loadings.shape[1])
    means = loadings.mean(1)
    within = (loadings - means[:, None]) / math.sqrt(n_seeds * (n_seeds - 1))
    return Sampling(means, runs.df), Sampling(within.reshape(len(means), -1), runs.df)


def _of_one_set(group: Sequence[Sample]) -> Sampling:
    first = group[0]
    if grids := [sample.grid for sample in group if sample.grid is not None]:
        return Sampling.over(np.vstack(grids), first.clusters)
    noise = first.spread.items
    assert noise is not None
    return Sampling(np.full((first.n_seeds, 1), math.sqrt(noise.total)), noise.df)


RunLevels = Mapping[str, Coded]


@dataclass(frozen=True, eq=False)
class Fit:
    effects: Sequence[Effect]
    levels: RunLevels
    """Of the design's units."""
    over: str
    """What is counted as independent: `seeds`, `systems`, `items` or `clusters`."""
    method: str
    varies: tuple[str, ...]
    values: Floats | None = None
    """Each unit's score, where the units are independent and all the noise there is."""


def fit(samples: Sequence[Sample], levels: RunLevels, level: float) -> Fit:
    """Runs are the units, unless cells hold several systems or only the items vary."""
    sizes = [sample.n_seeds for sample in samples]
    first_runs = np.cumsum(sizes) - sizes
    of_systems = {name: coded.take(first_runs) for name, coded in levels.items()}
    cells = _design(levels).cells
    if not np.array_equal(np.repeat(cells[first_runs], sizes), cells):
        return _independent(samples, levels, "seeds", level)
    if cells.max() + 1 < len(samples):
        # The seeds of one system repeat that system, and not its level of the factor.
        return _independent([_as_one_run(each) for each in samples], of_systems, "systems", level)
    if all(each.grid is not None and is_constant(each.runs) for each in samples):
        return _over_items(samples, of_systems, level)
    if sizes[0] > 1 and all(s.paired_seeds and s.seeds == samples[0].seeds for s in samples):
        return _paired(samples, of_systems, level)
    return _independent(samples, levels, "seeds", level)


def _independent(samples: Sequence[Sample], levels: RunLevels, over: str, level: float) -> Fit:
    values, items = np.concatenate([sample.runs for sample in samples]), item_noise(samples)
    effects = independent(_design(levels), values, items, level=level)
    if items is None:
        return Fit(effects, levels, over, "anova", (over,), values)
    return Fit(effects, levels, over, "quasi-f", (over, _item_unit(samples)))


def _paired(samples: Sequence[Sample], levels: RunLevels, level: float) -> Fit:
    scores, items = np.array([sample.runs for sample in samples]), item_noise(samples)
    parts = by_system(items, samples[0].n_seeds) if items else None
    effects = repeated(_design(levels), scores, parts, level=level)
    if items is None:
        return Fit(effects, levels, "seeds", "repeated-anova", ("seeds",))
    return Fit(effects, levels, "seeds", "quasi-f", ("seeds", _item_unit(samples)))


def _over_items(samples: Sequence[Sample], levels: RunLevels, level: float) -> Fit:
    sets, unit = item_sets(samples), _item_unit(samples)
    if len(sets) == 1:
        scores = np.array([sample.by_item for sample in samples])
        effects = repeated(_design(levels), scores, level=level, clusters=samples[0].clusters)
        return Fit(effects, levels, "items", "repeated-anova", (unit,))
    if len(sets) < len(samples):
        raise Untestable("some systems share their items and others do not")
    draws = [_draws(sample) for sample in samples]
    owner = np.repeat(np.arange(len(samples)), [len(each) for each in draws])
    levels, values = {name: c.take(owner) for name, c in levels.items()}, np.concatenate(draws)
    effects = independent(_design(levels), values, level=level)
    return Fit(effects, levels, unit, "anova", (unit,), values)


def _draws(sample: Sample) -> Floats:
    """Independent values whose mean is the system's: its items, or each cluster's part in it."""
    if sample.clusters is None:
        return sample.by_item
    sums = np.bincount(sample.clusters, sample.by_item - sample.value)
    return np.asarray(sample.value + sums * len(sums) / len(sample.clusters))


def _as_one_run(sample: Sample) -> Sample:
    grid = None if sample.grid is None else sample.by_item[None]
    return replace(sample, seeds=(), runs=np.array([sample.value]), grid=grid)


def _item_unit(samples: Sequence[Sample]) -> str:
    return "clusters" if any(sample.n_clusters for sample in samples) else "items"


def _design(levels: RunLevels) -> Factorial:
    return Factorial({name: coded.codes for name, coded in levels.items()})


_NO_ITEM_SCORES = Estimate(value=None, method="noncentral-f", reason="no item has its own score")


def effect_entries(column: Column, fit: Fit) -> Iterator[Entry]:
    """F and the effect sizes of each term, whose name is the key's `group`."""
    pseudo = fit.varies[0] in ("items", "clusters") and any(
        sample.linearized for sample in column.samples.values()
    )
    files = tuple(dict.fromkeys(file for each in column.samples.values() for file in each.files))
    for effect in fit.effects:
        test, key = effect.test, _key(column, " × ".join(effect.term.factors), "f")
        df1, df2 = test.epsilon * test.df1, test.epsilon * test.df2
        f = _sized(Estimate(value=test.f, p=test.p, df=df2, method=fit.method), column, fit)
        extras = _dfs(df1, df2) | {"epsilon": _plain(test.epsilon, TWO_DIGITS)}
        labels = {"over": fit.over}
        scale = STATISTIC if test.f >= 1 else TWO_DIGITS
        yield Entry(key=key, estimate=f, scale=scale, extras=extras, labels=labels, files=files)
        sizes = {"eta2": test.eta2, "partial_eta2": test.partial_eta2, "omega2": test.omega2}
        for name, size in sizes.items():
            estimate = _NO_ITEM_SCORES if pseudo else _sized(size, column, fit)
            yield Entry(
                key=replace(key, statistic=name), estimate=estimate, scale=EXPLAINED, labels=labels
            )


def welch_entries(column: Column, fit: Fit) -> Iterator[Entry]:
    """Beside a plain one-way test."""
    if fit.values is not None and len(fit.levels) == 1:
        ((name, levels),) = fit.levels.items()
        f = welch_f([fit.values[levels.codes == code] for code in range(len(levels.names))])
        if f.df is not None:
            key, extras = _key(column, name, "welch_f"), _dfs(len(levels.names) - 1, f.df)
            yield Entry(key=key, estimate=f, scale=STATISTIC, extras=extras)


def share_entries(column: Column) -> Iterator[Entry]:
    """In percent. Where only some systems have item scores, they are those of the runs' totals."""
    samples = list(column.samples.values())
    grids = [each.grid for each in samples if each.grid is not None and not each.linearized]
    per_item = len(grids) == len(samples)
    shares = variance_shares(
        grids if per_item else [sample.runs[:, None] for sample in samples],
        same_items=per_item and len(item_sets(samples)) == 1,
    )
    if len(samples) > 1 and len(shares) > 1:
        for source, share in shares.items():
            yield Entry(
                key=_key(column, source, "variance_share"),
                estimate=Estimate(value=100 * share, method="sums-of-squares"),
                scale=replace(TWO_DIGITS, high=100.0),
            )


def level_comparisons(column: Column, fit: Fit) -> Iterator[Comparison]:
    """Every pair of levels of each factor, with the other factors held equal."""
    study = column.design.study
    for effect in fit.effects[: len(fit.levels)]:
        (factor,) = effect.term.factors
        levels = fit.levels[factor]
        for (b, baseline), (a, name) in combinations(enumerate(levels.names), 2):
            gap = effect.difference(levels.codes, a, b, study.rules.level)
            yield Comparison(
                key=replace(
                    _key(column, factor, "mean"),
                    compared=Levels.of(system=name),
                    against=Levels.of(system=baseline),
                ),
                estimate=_sized(gap, column, fit).scaled(column.factor),
                scale=POINTS if column.percent else DIFFERENCE,
                higher_is_better=column.higher_is_better,
                sesoi=study.metric(column.metric).sesoi,
            )


def _key(column: Column, group: str, statistic: str) -> Key:
    return Key.of(task=column.task, metric=column.metric, group=group, statistic=statistic)


def _sized(estimate: Estimate, column: Column, fit: Fit) -> Estimate:
    samples = column.samples.values()
    return replace(
        estimate,
        varies=fit.varies,
        n_seeds=min(sample.n_seeds for sample in samples),
        n_items=min(sample.n_items or 0 for sample in samples) or None,
        n_clusters=min(sample.n_clusters or 0 for sample in samples) or None,
    )


def _dfs(df1: float, df2: float) -> dict[str, Quantity]:
    return {
        name: _plain(df, COUNT if abs(df - round(df)) < 1e-9 else STATISTIC)
        for name, df in (("df1", df1), ("df2", df2))
    }


def _plain(value: float, scale: Scale) -> Quantity:
    return Quantity(Estimate(value=value, method="anova"), scale)


_UNEQUAL_SD, _UNEQUAL_SD_OF_FEW = 3.0, 10.0
"""The SDs of under 5 runs often differ threefold by chance."""


def analyze(scores: Scores, spec: Spec, study: Study) -> Findings:
    by_system = spec.factor == ("system",)
    if spec.baseline and not by_system:
        raise refusal("`baseline` applies only where the factor is `system`.", "Remove it.")
    columns = task_columns(scores, spec, study)
    entries: list[Entry] = []
    pairs: list[Comparison] = []
    warnings: list[BuildWarning] = []
    for column in columns:
        fitted = _fit(column, spec)
        entries += effect_entries(column, fitted)
        entries += welch_entries(column, fitted)
        entries += share_entries(column)
        warnings += _warnings(column, fitted)
        if by_system:
            entries += [column.entry(s) for s, own in column.samples.items() if own.has_uncertainty]
            baseline = spec.baseline if spec.baseline in column.samples else None
            chosen = select_pairs(list(column.samples), baseline, every=baseline is None)
            pairs += [column.comparison(*pair) for pair in chosen]
        else:
            pairs += level_comparisons(column, fitted)
    comparisons = judge(pairs, study.rules)
    warnings = [*cautions(columns, comparisons, study), *warnings]
    return Findings(estimates=tuple(entries), comparisons=comparisons, warnings=tuple(warnings))


def _fit(column: Column, spec: Spec) -> Fit:
    samples = list(column.samples.values())
    levels = {name: levels_of(name, samples, column.design.scores) for name in spec.factor}
    for name, coded in levels.items():
        if len(coded.names) < 2:
            raise refusal(
                f"for {_place(column)}, `{name}` is always `{coded.names[0]}`, "
                "so there is nothing to compare.",
                "Name a field that varies in `factor`, or leave the task out with `tasks`.",
            )
    try:
        return fit(samples, levels, column.design.rules.level)
    except Untestable as reason:
        raise refusal(
            f"there can be no analysis of variance of {_place(column)}: {reason}.",
            "It needs factors that vary apart from each other, and seeds whose scores differ or "
            "per-item scores. `kind: comparison` also works from totals with `n_items`.",
        ) from None


def _warnings(column: Column, fitted: Fit) -> Iterator[BuildWarning]:
    if fitted.over == "systems" and any(s.n_seeds > 1 for s in column.samples.values()):
        yield BuildWarning(
            "systems-as-units",
            "Several systems share a level of the factors, so each counts once, with its seeds "
            "averaged. If they differ in another factor, add it to `factor` for a sharper test.",
            "Each system counts once, with its seeds averaged.",
        )
    if len(fitted.levels) > 1 and len(fitted.effects) == len(fitted.levels):
        yield BuildWarning(
            "no-interactions",
            f"The design has too few cells or runs to test interactions for {_place(column)}. "
            "If one factor's effect depends on another's, the main effects may mislead.",
            "Where no interaction is listed, the factors' effects are taken to add up.",
        )
    if _spreads_differ(fitted):
        yield BuildWarning(
            "unequal-spread",
            f"The groups' SDs of {_place(column)} differ more than {_UNEQUAL_SD:g}-fold, and F and "
            "its effect sizes take them to be equal. Rely on `welch_f` and the pairwise tests.",
            task=column.task,
            metric=column.metric,
        )


def _spreads_differ(fitted: Fit) -> bool:
    if fitted.values is None or len(fitted.levels) > 1:
        return False
    (levels,) = fitted.levels.values()
    sizes = np.bincount(levels.codes)
    if sizes.min() < 2:
        return False
    sds = [fitted.values[levels.codes == code].std(ddof=1) for code in range(len(sizes))]
    return bool(max(sds) > min(sds) * (_UNEQUAL_SD_OF_FEW if sizes.max() < 5 else _UNEQUAL_SD))


def _place(column: Column) -> str:
    return where_is(column.metric, column.task)
