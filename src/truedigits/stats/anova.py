"""Analysis of variance on any factorial design, of independent units or repeated measures."""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations

import numpy as np
from numpy.typing import ArrayLike

from truedigits.model.estimate import Estimate, Interval
from truedigits.model.variance import ITEMS, SEEDS
from truedigits.stats.arguments import probability
from truedigits.stats.arrays import NOISE, Floats, Ints, codes, numbers
from truedigits.stats.crossed import cluster_df
from truedigits.stats.distributions import chi2_quantile, f_noncentrality, f_sf, t_critical, t_p

_RANK = 1e-8
"""A singular value below this share of a full column's length counts as 0."""


@dataclass(frozen=True, kw_only=True)
class FTest:
    """One effect of an analysis of variance."""

    f: float
    df1: float
    """The effect's degrees of freedom."""
    df2: float
    """Those of its error."""
    epsilon: float
    """Both df are multiplied by this for `p`. It is 1 for independent groups."""
    p: float
    eta2: Estimate
    """The effect's share of the total sum of squares. It runs high in small samples."""
    partial_eta2: Estimate
    """Its share of its own sum of squares and its error's."""
    omega2: Estimate
    """eta² without most of its bias. Both estimate one share, so they have the same limits."""


class Untestable(ValueError):
    """The design or the scores leave nothing to test an effect against."""


def one_way_anova(groups: Iterable[ArrayLike], *, level: float = 0.95) -> FTest:
    """The F test that independent groups have one mean. They are taken to have one variance.

    Args:
        groups: Each group's values. Groups may differ in size.
        level: The confidence level of the effect sizes, whose limits invert the noncentral F.

    Returns:
        An FTest: `f`, `df1`, `df2`, `p`, and the Estimates `eta2`, `partial_eta2` and `omega2`.

    Examples:
        >>> test = one_way_anova([[3, 4, 5], [5, 6, 8], [7, 9, 9, 10]])
        >>> test.f, test.p
        (11.95..., 0.00553...)
    """
    samples = [numbers(group, "each group") for group in groups]
    if len(samples) < 2:
        raise ValueError(f"there must be at least 2 groups, not {len(samples)}")
    levels = np.repeat(np.arange(len(samples)), [len(sample) for sample in samples])
    return independent(Factorial({"group": levels}), np.concatenate(samples), level=level)[0].test


def repeated_measures_anova(
    scores: ArrayLike, *, level: float = 0.95, sphericity: bool = False
) -> FTest:
    """The F test that systems which are scored on the same blocks have one mean.

    Args:
        scores: A row for each block, such as a seed or a task, and a column for each system.
        level: The confidence level of the effect sizes, whose limits invert the noncentral F.
        sphericity: Whether to assume that all differences of two systems have one variance. If not,
            p and the intervals have Greenhouse and Geisser's (1959) correction.

    Returns:
        An FTest, as from `one_way_anova`. For `p`, both df are multiplied by its `epsilon`.

    Examples:
        >>> test = repeated_measures_anova([[3, 5, 6], [4, 7, 6], [2, 5, 8], [5, 7, 9]])
        >>> test.f, test.p
        (14.18..., 0.0236...)
    """
    table = numbers(scores, "scores", least=2, ndim=2).T
    design = Factorial({"system": np.arange(len(table))})
    return repeated(design, table, level=level, sphericity=sphericity)[0].test


@dataclass(frozen=True, eq=False)
class ModelTerm:
    """A main effect or an interaction, adjusted for every term that does not contain it."""

    factors: tuple[str, ...]
    basis: Floats
    """Units × df."""

    @property
    def df(self) -> int:
        return int(self.basis.shape[1])


@dataclass(frozen=True, eq=False)
class Factorial:
    """Which level of each factor every unit has."""

    factors: Mapping[str, Ints]
    """Levels are coded from 0 without gaps."""

    @cached_property
    def cells(self) -> Ints:
        """Each unit's combination of levels."""
        return self._combined(tuple(self.factors))

    def terms(self, *, interactions: bool) -> list[ModelTerm]:
        """Main effects, then two-way interactions. A term that others confound has no df."""
        orders = (1, 2) if interactions else (1,)
        every = [term for order in orders for term in combinations(self.factors, order)]
        terms = []
        for term in every:
            others = self._span([other for other in every if not set(term) <= set(other)])
            own = _indicators(self._combined(term))
            terms.append(ModelTerm(term, _orthonormal(own - others @ (others.T @ own))))
        return [term for term in terms if term.df or len(term.factors) == 1]

    def fitted(self, *, interactions: bool) -> Floats:
        """A basis of all that the model explains: the cells' means, or the sum of main effects."""
        whole = [tuple(self.factors)] if interactions else [(name,) for name in self.factors]
        return self._span(whole)

    def _combined(self, names: tuple[str, ...]) -> Ints:
        combined: Ints = np.zeros(len(self.factors[names[0]]), np.int64)
        for name in names:
            own = self.factors[name]
            combined = codes(combined * (int(own.max()) + 1) + own)
        return combined

    def _span(self, terms: Sequence[tuple[str, ...]]) -> Floats:
        columns = [_indicators(self._combined(term)) for term in terms]
        return _orthonormal(np.hstack([np.ones((len(self.cells), 1)), *columns]))


def _indicators(levels: Ints) -> Floats:
    """Units × levels."""
    return np.asarray(levels[:, None] == np.arange(int(levels.max()) + 1), dtype=np.float64)


def _orthonormal(columns: Floats) -> Floats:
    left, sizes, _ = np.linalg.svd(columns, full_matrices=False)
    return np.asarray(left[:, sizes > _RANK * np.sqrt(len(columns))])


@dataclass(frozen=True, eq=False)
class Noise:
    """The error that a term is tested against."""

    covariance: Floats
    """Of a term's contrasts."""
    df: float

    @property
    def ms(self) -> float:
        """The mean square."""
        return float(np.trace(self.covariance)) / len(self.covariance)

    @property
    def epsilon(self) -> float:
        """Greenhouse and Geisser's (1959) share of the degrees of freedom that count."""
        shape = self.covariance / self.ms
        epsilon = len(shape) / float((shape**2).sum())
        return 1.0 if epsilon > 1 - 1e-12 else epsilon


@dataclass(frozen=True, eq=False)
class Sampling:
    """How the units' means vary with the draw of something that they share, such as items."""

    loadings: Floats
    """Units × anything: times its own transpose, the covariance of the means."""
    df: float

    @classmethod
    def over(cls, scores: Floats, clusters: Ints | None = None) -> Sampling:
        """From units × blocks. Blocks in clusters are left out a cluster at a time."""
        n = scores.shape[1]
        centred = scores - scores.mean(1, keepdims=True)
        if clusters is None:
            return cls(centred / np.sqrt(n * (n - 1)), n - 1)
        index = codes(clusters)
        sizes = np.bincount(index)
        sums = np.array([np.bincount(index, row) for row in centred])
        return cls(sums / (n - sizes) * np.sqrt(1 - 1 / len(sizes)), cluster_df(index))

    def noise(self, term: ModelTerm) -> Noise:
        contrasts = term.basis.T @ self.loadings
        return Noise(contrasts @ contrasts.T, term.df * self.df)


def _residual_ms(values: Floats, fitted: Floats) -> float:
    """The mean square that the basis `fitted` leaves in `values`, summed over their columns."""
    left = values - fitted @ (fitted.T @ values)
    return float((left**2).sum() / (fitted.shape[0] - fitted.shape[1]))


def _combined_noise(runs: Noise, items: Noise, counted_twice: float) -> Noise:
    """The noise of runs and of items together, for a quasi-F test.

    Each mean square holds the noise of one run on one item, `counted_twice`. The degrees of
    freedom are a weighted harmonic mean: Satterthwaite's would grow just where a few runs agree
    by chance.
    """
    extra = max(items.ms - counted_twice, items.ms - runs.ms, 0.0)
    if extra == 0:
        return runs
    total = runs.ms + extra
    df = total / (runs.ms / runs.df + extra / items.df)
    return Noise(runs.covariance + items.covariance * (extra / items.ms), df)


@dataclass(frozen=True, eq=False)
class Effect:
    """A term with its test, and what is needed to compare its levels."""

    term: ModelTerm
    test: FTest
    noise: Noise
    contrasts: Floats
    """The units' means on the term's basis."""

    def difference(self, levels: Ints, a: int, b: int, level: float) -> Estimate:
        """Level a minus level b of a main effect, with the other factors held equal."""
        design = self.term.basis.T @ _indicators(levels)
        inverse = np.linalg.pinv(design, rcond=1e-8)
        weights = inverse[a] - inverse[b]
        if not np.allclose(weights @ design[:, [a, b]], [1, -1]):
            return Estimate(value=None, method="anova-contrast", reason="another factor hides it")
        value = float(weights @ self.contrasts)
        se = math.sqrt(max(weights @ self.noise.covariance @ weights, 0.0))
        if se <= NOISE * math.sqrt(self.noise.ms):
            return Estimate(value=value, method="anova-contrast", reason="it does not vary")
        spherical = self.term.df == 1 or self.noise.epsilon == 1
        df = self.noise.df if spherical else max(self.noise.df / self.term.df, 1)
        half = t_critical(level, df) * se
        ci, p = (value - half, value + half), t_p(value / se, df)
        return Estimate(value=value, ci=ci, se=se, df=df, p=p, method="anova-contrast")


def independent(
    design: Factorial, values: Floats, items: Sampling | None = None, *, level: float
) -> list[Effect]:
    """One value for each unit. `items` adds the noise of the test set that they were scored on.

    Interactions are fitted where at least half as many values repeat a cell as there are cells.
    """
    cells = int(design.cells.max()) + 1
    interactions = len(values) - cells >= cells / 2
    fitted = design.fitted(interactions=interactions)
    if (df := len(values) - fitted.shape[1]) == 0:
        raise Untestable("no group has a second value")
    ms = _varying(_residual_ms(values, fitted), values)
    total = float(values.var()) * len(values)
    effects = []
    for term in _terms(design, interactions):
        own = tested = Noise(ms * np.eye(term.df), df)
        if items:
            tested = _combined_noise(own, items.noise(term), _residual_ms(items.loadings, fitted))
        contrasts = term.basis.T @ (values - values.mean())
        ss = float(contrasts @ contrasts)
        others = max(total - ss - df * ms, 0.0) if len(design.factors) > 1 else 0.0
        test = _f_test(
            ss, own, tested, _TotalVariance(total, ms, 4 * ms * others), probability(level, "level")
        )
        effects.append(Effect(term, test, tested, contrasts))
    return effects


def repeated(
    design: Factorial,
    scores: Floats,
    items: tuple[Sampling, Sampling] | None = None,
    *,
    level: float,
    clusters: Ints | None = None,
    sphericity: bool = False,
) -> list[Effect]:
    """Units × blocks, where every unit meets every block (a run, or an item in its cluster).

    `items` adds a test set's noise: all of it, and the part that the blocks' noise already holds.
    """
    n, means = scores.shape[1], scores.mean(1)
    blocks, single = Sampling.over(scores, clusters), Sampling.over(scores)
    # Sums of squares are per block, which is the scale of the means.
    total, between = float(scores.var()) * len(scores), float(means.var()) * len(means)
    block_ms = float(scores.mean(0).var(ddof=1)) * len(scores) / n
    effects = []
    for term in _terms(design, interactions=True):
        own = single.noise(term)
        _varying(own.ms, scores)
        tested = own if clusters is None else blocks.noise(term)
        _varying(tested.ms, scores)
        if items:
            tested = _combined_noise(tested, items[0].noise(term), items[1].noise(term).ms)
        contrasts = term.basis.T @ (means - means.mean())
        ss = float(contrasts @ contrasts)
        spread = max(total - between - own.df * own.ms, 0.0)
        unsure = 2 * spread**2 / blocks.df + 4 * own.ms * max(between - ss, 0.0)
        totals = _TotalVariance(total, block_ms, unsure)
        test = _f_test(ss, own, tested, totals, probability(level, "level"), sphericity=sphericity)
        effects.append(Effect(term, test, tested, contrasts))
    return effects


def _terms(design: Factorial, interactions: bool) -> list[ModelTerm]:
    terms = design.terms(interactions=interactions)
    if hidden := [term.factors[0] for term in terms if not term.df]:
        raise Untestable(f"`{hidden[0]}` changes only together with the other factors")
    return terms


def _varying(ms: float, values: Floats) -> float:
    if math.sqrt(ms) <= NOISE * np.abs(values).max():
        raise Untestable("the scores do not vary beyond their groups' means")
    return ms


@dataclass(frozen=True)
class _TotalVariance:
    """What an effect's share of the variance is taken of."""

    ss: float
    """The total sum of squares."""
    mean_ms: float
    """The mean square that the grand mean carries: the error's, or the blocks'."""
    unsure: float = 0.0
    """The variance of what other effects and blocks add to `ss`."""


def _f_test(
    ss: float,
    own: Noise,
    tested: Noise,
    totals: _TotalVariance,
    level: float,
    *,
    sphericity: bool = False,
) -> FTest:
    """Test the sum of squares `ss` against `tested`; effect sizes are in units of `own` noise."""
    df1 = len(own.covariance)
    epsilon = 1.0 if sphericity else tested.epsilon
    # A share is no better known than the noise that it is measured against.
    low, high = _signal(ss, Noise(tested.covariance, min(tested.df, own.df)), epsilon, level)
    if tested is not own:
        alone = _signal(ss, own, own.epsilon, level)
        low, high = min(low, alone[0]), max(high, alone[1])
    rest = totals.ss - ss + df1 * own.ms + totals.mean_ms
    limits = _widened((low, high), ss, rest, totals.unsure, level)
    method = "noncentral-f-combined" if totals.unsure or tested is not own else "noncentral-f"
    partial = _share(ss / (ss + own.df * own.ms), (low, high), (df1 + own.df + 1) * own.ms)
    omega2 = max(ss - df1 * own.ms, 0) / (totals.ss + totals.mean_ms)
    f = ss / df1 / tested.ms
    return FTest(
        f=f,
        df1=df1,
        df2=tested.df,
        epsilon=epsilon,
        p=f_sf(f, epsilon * df1, epsilon * tested.df),
        eta2=_share(ss / totals.ss, limits, rest, method),
        partial_eta2=partial,
        omega2=_share(omega2, limits, rest, method),
    )


def _signal(ss: float, noise: Noise, epsilon: float, level: float) -> Interval:
    """Limits for the sum of squares that the true means would have."""
    df1 = len(noise.covariance)
    low, high = f_noncentrality(ss / df1 / noise.ms, epsilon * df1, epsilon * noise.df, level)
    return low * noise.ms / epsilon, high * noise.ms / epsilon


def _widened(signal: Interval, ss: float, rest: float, variance: float, level: float) -> Interval:
    """Add the uncertainty of the `rest` to a ratio's limits, on the log scale (Zou 2008)."""
    if variance <= 1e-12 * rest * rest:
        return signal
    df, tail = max(2 * rest * rest / variance, 1.0), (1 - level) / 2
    down, up = (math.log(chi2_quantile(q, df) / df) for q in (tail, 1 - tail))
    low, high = signal
    middle = min(max(ss, low), high) or high
    low = low and middle * math.exp(-math.hypot(math.log(middle / low), down))
    return low, middle * math.exp(math.hypot(math.log(high / middle), up))


def _share(value: float, signal: Interval, rest: float, method: str = "noncentral-f") -> Estimate:
    low, high = (limit / (limit + rest) for limit in signal)
    return Estimate(value=value, ci=(min(low, value), max(high, value)), method=method)


def welch_f(groups: Sequence[Floats]) -> Estimate:
    """Welch's (1951) F, with its p and its second degrees of freedom."""
    if any(len(g) < 2 or g.std() <= NOISE * np.abs(g).max() for g in groups):
        return Estimate(value=None, method="welch-f", reason="a group has no variance")
    k, n = len(groups), np.array([len(group) for group in groups])
    means = np.array([group.mean() for group in groups])
    weights = n / np.array([group.var(ddof=1) for group in groups])
    share = weights / weights.sum()
    doubt = float(((1 - share) ** 2 / (n - 1)).sum()) / (k * k - 1)
    f = float(weights @ (means - share @ means) ** 2) / (k - 1) / (1 + 2 * (k - 2) * doubt)
    df = 1 / (3 * doubt)
    return Estimate(value=f, df=df, p=f_sf(f, k - 1, df), method="welch-f")


def variance_shares(grids: Sequence[Floats], *, same_items: bool) -> dict[str, float]:
    """Split the total sum of squares of each system's runs × items into fractions that add to 1.

    `seeds` is the spread of runs within a system. `items` is that of the items' means, where all
    systems share them, and `rest` is what remains: mostly that systems fail on different items.
    These describe the scores at hand, and so have no interval.
    """
    size = sum(grid.size for grid in grids)
    mean = sum(float(grid.sum()) for grid in grids) / size
    total = sum(float(((grid - mean) ** 2).sum()) for grid in grids)
    parts = {"systems": sum(grid.size * (float(grid.mean()) - mean) ** 2 for grid in grids)}
    if any(len(grid) > 1 for grid in grids):
        parts[SEEDS.plural] = sum(grid.size * float(grid.mean(1).var()) for grid in grids)
    if same_items:
        runs = sum(len(grid) for grid in grids)
        parts[ITEMS.plural] = size * float(np.var(sum(grid.sum(0) for grid in grids) / runs))
    if any(grid.shape[1] > 1 for grid in grids):
        parts["rest"] = max(total - sum(parts.values()), 0.0)
    return {name: ss / total if ss > 1e-14 * total else 0.0 for name, ss in parts.items()}
