"""Metrics of columns of numbers: ratios of sums, correlations, and pass@k."""

from __future__ import annotations

import math

import numpy as np
from numpy.typing import ArrayLike

from truedigits.stats.arguments import whole
from truedigits.stats.crossed import Ints
from truedigits.stats.delta import Statistic, codes, mid_cumulative, share, tally, total
from truedigits.stats.distributions import Floats


class Ratio(Statistic):
    """One sum over another, such as word errors over words."""

    undefined = "the denominators add up to 0"

    def __init__(self, numerator: Floats, denominator: Floats) -> None:
        self.numerator, self.denominator = numerator, denominator
        self.form = "log" if min(numerator.min(), denominator.min()) >= 0 else "plain"

    def at(self, weights: Floats) -> Floats:
        return self._ratio(weights)

    def gradient(self, weights: Floats) -> Floats:
        """Exactly what leaving each row out would change, since a few rows may hold most."""
        rest = total(weights, self.denominator) - weights * self.denominator
        return share(self.numerator - self._ratio(weights) * self.denominator, rest, 0.0)

    def _ratio(self, weights: Floats) -> Floats:
        return share(total(weights, self.numerator), total(weights, self.denominator))


class Rmse(Ratio):
    def __init__(self, truth: Floats, prediction: Floats) -> None:
        super().__init__((prediction - truth) ** 2, np.ones(len(truth)))

    def at(self, weights: Floats) -> Floats:
        return np.sqrt(self._ratio(weights))

    def gradient(self, weights: Floats) -> Floats:
        return super().gradient(weights) / (2 * self.value(weights) or 1.0)


class Perplexity(Ratio):
    """exp of the negative log-likelihood per token, over the whole corpus."""

    undefined = "there are no tokens, or the log-likelihood per token is below -700"

    def __init__(self, log_likelihood: Floats, tokens: Floats) -> None:
        super().__init__(-log_likelihood, tokens)

    def at(self, weights: Floats) -> Floats:
        loss = self._ratio(weights)
        return np.exp(np.where(loss < 700, loss, np.nan))

    def gradient(self, weights: Floats) -> Floats:
        return super().gradient(weights) * self.value(weights)


class Pearson(Statistic):
    form = "fisher"
    undefined = "one of the two columns is constant"

    def __init__(self, x: Floats, y: Floats) -> None:
        self.x, self.y = x, y

    def at(self, weights: Floats) -> Floats:
        x, y = (_standardized(each, weights) for each in self._columns(weights))
        return np.clip(share(total(weights, x * y), weights.sum(axis=1)), -1, 1)

    def gradient(self, weights: Floats) -> Floats:
        """Divided by 1 - leverage, as in the jackknife; else it is too small at n = 100."""
        direct, x, y = self._direct(weights)
        leverage = weights * (1 + (x * x + y * y) / 2) / weights.sum()
        return np.asarray(direct / np.maximum(1 - leverage, 0.1))

    def resolution(self, weights: Floats) -> float:
        return 1 / float(weights.sum()) if math.isclose(abs(self.value(weights)), 1) else 0.0

    def _columns(self, weights: Floats) -> tuple[Floats, Floats]:
        return self.x, self.y

    def _direct(self, weights: Floats) -> tuple[Floats, Floats, Floats]:
        """The gradient with the columns held fixed, and the columns in standard units."""
        batch = weights[None, :]
        x, y = (_standardized(each, batch)[0] for each in self._columns(batch))
        return (x * y - self.value(weights) * (x * x + y * y) / 2) / weights.sum(), x, y


class Spearman(Pearson):
    """Pearson's r of the midranks."""

    def __init__(self, x: Floats, y: Floats) -> None:
        self.levels = codes(x), codes(y)

    def gradient(self, weights: Floats) -> Floats:
        """A row also moves the ranks of the rows above it."""
        gradient, x, y = self._direct(weights)
        r, n = self.value(weights), weights.sum()
        for levels, own, other in zip(self.levels, (x, y), (y, x), strict=True):
            ranks = _midranks(weights[None, :], levels)[0]
            sd = math.sqrt(total(weights, (ranks - n / 2) ** 2) / n)
            pull = weights * (other - r * own) / (n * sd)
            gradient -= _midranks(pull[None, :], levels)[0]
        return gradient

    def bias(self, weights: Floats) -> float:
        """It leans towards Kendall's tau (Hoeffding 1948), taken here as under normality."""
        rho = self.value(weights)
        tau = 2 / math.pi * math.asin(2 * math.sin(math.pi * rho / 6))
        return 3 * (tau - rho) / (float(weights.sum()) + 1)

    def _columns(self, weights: Floats) -> tuple[Floats, Floats]:
        return _midranks(weights, self.levels[0]), _midranks(weights, self.levels[1])


def _midranks(weights: Floats, levels: Ints) -> Floats:
    return mid_cumulative(tally(weights, levels, int(levels.max()) + 1))[:, levels]


def _standardized(values: Floats, weights: Floats) -> Floats:
    """Resamples × rows; NaN throughout a resample in which the values are constant."""
    n = weights.sum(axis=1, keepdims=True)
    mean = total(weights, values)[:, None] / n
    sd = np.sqrt(total(weights, (values - mean) ** 2)[:, None] / n)
    return share(values - mean, np.where(sd > 1e-12 * np.abs(mean), sd, 0.0))


def pass_at_k(n: ArrayLike, c: ArrayLike, k: int) -> Floats:
    """That at least one of k attempts passes (Chen et al. 2021)."""
    return 1 - pass_hat_k(n, np.subtract(n, c), k)


def pass_hat_k(n: ArrayLike, c: ArrayLike, k: int) -> Floats:
    """That all of k attempts pass (Yao et al. 2024)."""
    samples, passed = np.asarray(n, float), np.asarray(c, float)
    if not np.all((samples >= whole(k, "k", least=1)) & (passed >= 0) & (passed <= samples)):
        raise ValueError(f"each item needs at least {k} samples, of which 0 to all pass")
    chance = np.ones(np.broadcast(samples, passed).shape)
    for drawn in range(k):
        chance *= np.maximum(passed - drawn, 0) / (samples - drawn)
    return chance
