"""Metrics that are not a mean over items: of classifiers, ratios of sums, correlations, pass@k."""

from __future__ import annotations

import math
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import special

from truedigits.model.estimate import Estimate
from truedigits.stats.arguments import whole
from truedigits.stats.arrays import NOISE, Floats, Ints, Mask, numbers
from truedigits.stats.delta import Statistic, share, tally, total
from truedigits.stats.spread import SHARE, ItemNoise, Spread, symmetric


class _HitRate(Statistic):
    """Hits over chances, where each row has its own number of both."""

    form = "wilson"

    def __init__(self, hits: Mask, chances: Floats) -> None:
        self.hits, self.chances = hits.astype(float), chances

    def at(self, weights: Floats) -> Floats:
        return share(total(weights, self.hits), total(weights, self.chances))

    def gradient(self, weights: Floats) -> Floats:
        return share(self.hits - self.value(weights) * self.chances, total(weights, self.chances))

    def resolution(self, weights: Floats) -> float:
        return 1 / float(total(weights, self.chances))


class Precision(_HitRate):
    undefined = "no item is predicted to be positive"
    usual_step = 1.0

    def __init__(self, positive: Mask, predicted: Mask) -> None:
        super().__init__(positive & predicted, predicted.astype(float))


class Recall(_HitRate):
    undefined = "no item is positive"
    usual_step = 1.0

    def __init__(self, positive: Mask, predicted: Mask) -> None:
        super().__init__(positive & predicted, positive.astype(float))


class F1(_HitRate):
    undefined = "no item is positive or predicted to be"

    def __init__(self, positive: Mask, predicted: Mask) -> None:
        super().__init__(positive & predicted, 0.5 * positive + 0.5 * predicted)


class _Confusion(Statistic):
    form = "wilson"

    def __init__(self, label: Ints, prediction: Ints) -> None:
        self.label, self.prediction = label, prediction
        self.right = label == prediction
        self.size = int(max(label.max(), prediction.max())) + 1
        # The filled cells of the confusion matrix. With few classes they are far fewer than rows.
        cells, self._cell = np.unique(label * self.size + prediction, return_inverse=True)
        self._true, self._predicted = np.divmod(cells, self.size)

    def margins(self, weights: Floats) -> tuple[Floats, Floats, Floats]:
        """Resamples × classes, three times: the hits, the true items and the predictions."""
        cells = tally(weights, self._cell, len(self._true))
        return (
            tally(cells * (self._true == self._predicted), self._true, self.size),
            tally(cells, self._true, self.size),
            tally(cells, self._predicted, self.size),
        )


class MacroF1(_Confusion):
    """The mean F1 of the classes that occur as a label or a prediction, or of some of them."""

    undefined = "none of the classes occurs"

    def __init__(self, label: Ints, prediction: Ints, classes: Ints | None = None) -> None:
        super().__init__(label, prediction)
        every = np.arange(self.size)
        self.counted = np.isin(every, every if classes is None else classes)

    def at(self, weights: Floats) -> Floats:
        hits, true, predicted = self.margins(weights)
        sizes = (true + predicted) * self.counted
        return share(share(2 * hits, sizes, 0.0).sum(axis=1), (sizes > 0).sum(axis=1))

    def gradient(self, weights: Floats) -> Floats:
        f1, inverse = self._by_class(weights)
        slope = f1 * inverse
        change = 2 * self.right * inverse[self.label] - slope[self.label] - slope[self.prediction]
        return np.asarray(change / np.count_nonzero(inverse))

    def resolution(self, weights: Floats) -> float:
        inverse = self._by_class(weights)[1]
        return 2 * math.sqrt(total(inverse, inverse)) / int(np.count_nonzero(inverse))

    def bias(self, weights: Floats) -> float:
        """A class's F1 runs low by about F (1 - F) / size. Its own F is noisy, so pool them."""
        inverse, mean = self._by_class(weights)[1], self.value(weights)
        return -mean * (1 - mean) * float(inverse.sum() / np.count_nonzero(inverse))

    def _by_class(self, weights: Floats) -> tuple[Floats, Floats]:
        """Each class's F1, and 1 over its true and predicted items together."""
        hits, true, predicted = (margin[0] for margin in self.margins(weights[None, :]))
        inverse = share(self.counted.astype(float), true + predicted, 0.0)
        return 2 * hits * inverse, inverse


class Matthews(_Confusion):
    """For any number of classes (Gorodkin 2004). One prediction for every item gives 0."""

    undefined = "every item has the same label"

    def at(self, weights: Floats) -> Floats:
        hits, true, predicted = self.margins(weights)
        n = true.sum(axis=1, keepdims=True)
        covariance = hits.sum(axis=1) * n[:, 0] - total(true, predicted)
        spread = total(true, n - true) * total(predicted, n - predicted)
        varied = [np.count_nonzero(margin, axis=1) > 1 for margin in (true, predicted)]
        mcc = share(covariance, np.sqrt(np.abs(spread)) * varied[1], 0.0)
        return np.where(varied[0], np.clip(mcc, -1, 1), np.nan)

    def gradient(self, weights: Floats) -> Floats:
        hits, true, predicted = (margin[0] for margin in self.margins(weights[None, :]))
        if np.count_nonzero(predicted) < 2:
            return np.zeros(len(weights))
        n = true.sum()
        a, b = total(true, n - true), total(predicted, n - predicted)
        covariance = n * self.right + hits.sum() - predicted[self.label] - true[self.prediction]
        spread = (n - true[self.label]) / a + (n - predicted[self.prediction]) / b
        return np.asarray(covariance / np.sqrt(a * b) - self.value(weights) * spread)

    def resolution(self, weights: Floats) -> float:
        true = np.bincount(self.label, weights)
        return 0.5 / float(true.sum() - true.max())


class Kappa(_Confusion):
    """Two raters' agreement beyond that of chance (Cohen 1960), without weights."""

    undefined = "both columns hold one and the same class throughout"

    def at(self, weights: Floats) -> Floats:
        hits, first, second = self.margins(weights)
        n = first.sum(axis=1)
        by_chance = total(first, n[:, None] - second)
        return np.clip(1 - share(n * (n - hits.sum(axis=1)), by_chance), -1, 1)

    def gradient(self, weights: Floats) -> Floats:
        hits, first, second = (margin[0] for margin in self.margins(weights[None, :]))
        n = first.sum()
        observed = n * ~self.right + n - hits.sum()
        by_chance = 2 * n - second[self.label] - first[self.prediction]
        change = (1 - self.value(weights)) * by_chance - observed
        return np.asarray(change / total(first, n - second))

    def resolution(self, weights: Floats) -> float:
        _, first, second = (margin[0] for margin in self.margins(weights[None, :]))
        return float(first.sum() / total(first, first.sum() - second))


class _WeightBelow:
    """The weight of the rows `among` that score below each of the rows `at`.

    The rows are sorted once, so a resample takes only a running sum.
    """

    def __init__(self, score: Floats, among: Ints, at: Ints) -> None:
        self._sorted = among[np.argsort(score[among], kind="stable")]
        self._less = np.searchsorted(score[self._sorted], score[at], "left")
        self._at_most = np.searchsorted(score[self._sorted], score[at], "right")

    def with_ties(self, weights: Floats) -> Floats:
        """An equal score counts as below."""
        return self._running(weights).take(self._at_most, axis=-1).astype(float, copy=False)

    def midranks(self, weights: Floats) -> tuple[Floats, Floats]:
        """An equal score counts half. The weight of all of `among` comes second."""
        running = self._running(weights)
        both = running.take(self._less, axis=-1)
        both += running.take(self._at_most, axis=-1)
        return np.asarray(both * 0.5), running[..., -1].astype(float)

    def _running(self, weights: Floats) -> NDArray[Any]:
        """Most weights are counts, and numpy accumulates integers several times as fast."""
        own = weights.take(self._sorted, axis=-1)
        counts = own.astype(np.int64)
        terms = counts if (counts == own).all() else own
        running = np.zeros((*own.shape[:-1], len(self._sorted) + 1), terms.dtype)
        np.cumsum(terms, axis=-1, out=running[..., 1:])
        return running


class _ByScore(Statistic):
    form = "wilson"

    def __init__(self, positive: Mask, score: Floats) -> None:
        order = np.argsort(score, kind="stable")
        self.score, self.positives, self.negatives = (
            score,
            order[positive[order]],
            order[~positive[order]],
        )
        self.negatives_below = _WeightBelow(score, self.negatives, self.positives)


class AveragePrecision(_ByScore):
    """The mean, over the positive items, of the precision among all that score as high."""

    undefined = "no item is positive"

    def __init__(self, positive: Mask, score: Floats) -> None:
        super().__init__(positive, -score)
        self.positives_below = _WeightBelow(-score, self.positives, self.positives)

    def at(self, weights: Floats) -> Floats:
        own, hits, ranked = self._of_positives(weights)
        return share(total(own, share(hits, ranked, 0.0)), own.sum(axis=1)).clip(max=1.0)

    def gradient(self, weights: Floats) -> Floats:
        """A row also moves the precision of every positive item that scores no higher."""
        own, hits, ranked = self._of_positives(weights)
        precision, pull = share(hits, ranked, 0.0), share(own, ranked, 0.0)
        change, pulls = np.zeros(len(weights)), np.zeros(len(weights))
        change[self.positives] = precision - self.value(weights)
        for rows, hit in ((self.positives, 1), (self.negatives, 0)):
            pulls[self.positives] = pull * (hit - precision)
            change[rows] += _WeightBelow(-self.score, self.positives, rows).with_ties(pulls)
        return np.asarray(change / own.sum())

    def resolution(self, weights: Floats) -> float:
        return 1 / float(weights[self.positives].sum())

    def bias(self, weights: Floats) -> float:
        """A positive item counts itself among the hits, which lifts the precision of top ranks."""
        own, hits, ranked = self._of_positives(weights)
        return float(total(own, share(ranked - hits, ranked * ranked, 0.0)) / own.sum())

    def _of_positives(self, weights: Floats) -> tuple[Floats, Floats, Floats]:
        """The weight of each, of the positive items that score as high, and of all that do."""
        hits = self.positives_below.with_ties(weights)
        ranked = hits + self.negatives_below.with_ties(weights)
        return weights.take(self.positives, axis=-1), hits, ranked


class Auc(_ByScore):
    """How often a positive item scores above a negative one, a tie counting half."""

    undefined = "the items are all positive or all negative"

    def at(self, weights: Floats) -> Floats:
        beaten, n = self.negatives_below.midranks(weights)
        own = weights.take(self.positives, axis=-1)
        return share(total(own, beaten), own.sum(axis=1) * n).clip(max=1.0)

    def gradient(self, weights: Floats) -> Floats:
        """DeLong's placement values, centred and divided by the size of their class."""
        beaten, n = self.negatives_below.midranks(weights)
        lost, m = _WeightBelow(self.score, self.positives, self.negatives).midranks(weights)
        area, change = self.value(weights), np.empty(len(weights))
        change[self.positives] = (beaten / n - area) / m
        change[self.negatives] = (1 - lost / m - area) / n
        return change

    def resolution(self, weights: Floats) -> float:
        return 0.5 / float(min(weights[self.positives].sum(), weights[self.negatives].sum()))


def delong(label: ArrayLike, score: ArrayLike, *, level: float = 0.95) -> Estimate:
    """The area under the ROC curve, with the normal interval of DeLong et al. (1988).

    Args:
        label: Each item's class, 0 or 1. There must be at least two of each.
        score: Each item's score, where higher means class 1.
        level: The confidence level.

    Returns:
        An Estimate of the AUC, with limits cut to [0, 1].

    Examples:
        >>> auc = delong([0, 1, 0, 1], [0.1, 0.3, 0.6, 0.7])
        >>> auc.value, auc.ci
        (0.75, (0.0570..., 1.0))
    """
    area, influence = _auc_and_influence(label, score)
    spread = _delong_spread(label, influence)
    return symmetric(area, spread, level=level, method="delong", within=SHARE)


def paired_delong(label: ArrayLike, x: ArrayLike, y: ArrayLike, *, level: float = 0.95) -> Estimate:
    """The difference of two AUCs on the same items, with the test of DeLong et al. (1988).

    Args:
        label: Each item's class, 0 or 1. There must be at least two of each.
        x: One system's score for each item.
        y: The other's.
        level: The confidence level.

    Returns:
        An Estimate of x's AUC minus y's, with its p against 0.

    Examples:
        >>> gap = paired_delong([0, 0, 0, 1, 1, 1], [1, 2, 4, 3, 5, 6], [2, 5, 4, 1, 3, 6])
        >>> gap.value, gap.p
        (0.444..., 0.0736...)
    """
    (area_x, of_x), (area_y, of_y) = _auc_and_influence(label, x), _auc_and_influence(label, y)
    spread = _delong_spread(label, of_x - of_y)
    return symmetric(area_x - area_y, spread, level=level, method="delong", null=0)


def _auc_and_influence(label: ArrayLike, score: ArrayLike) -> tuple[float, Floats]:
    truth, scores = numbers(label, "label"), numbers(score, "score")
    if len(truth) != len(scores):
        raise ValueError(f"there are {len(truth)} labels but {len(scores)} scores")
    sizes = [int((truth == value).sum()) for value in (0, 1)]
    if min(sizes) < 2 or sum(sizes) < len(truth):
        raise ValueError("label must hold only 0 and 1, and at least two of each")
    auc, weights = Auc(truth == 1, scores), np.ones(len(truth))
    return auc.value(weights), auc.gradient(weights)


def _delong_spread(label: ArrayLike, influence: Floats) -> Spread:
    classes = [influence[np.asarray(label) == value] for value in (0, 1)]
    variance = math.fsum(len(each) * float(each.var(ddof=1)) for each in classes)
    return Spread(items=ItemNoise.of(variance))


class CalibrationError(Statistic):
    """The mean distance between a bin's confidence and how often it came true.

    A bin holds its upper edge. Noise adds to every distance, so the estimate is biased upward.
    """

    def __init__(self, came_true: Mask, confidence: Floats, bins: int) -> None:
        self.confidence, self.error, self.bins = confidence, came_true - confidence, bins
        self.bin = np.maximum(np.ceil(np.round(confidence * bins, 9)).astype(np.intp) - 1, 0)

    def at(self, weights: Floats) -> Floats:
        gaps = tally(weights * self.error, self.bin, self.bins)
        return share(np.abs(gaps).sum(axis=1), weights.sum(axis=1))

    def gradient(self, weights: Floats) -> Floats:
        signs = np.where(np.bincount(self.bin, weights * self.error) < 0, -1, 1)
        return np.asarray((signs[self.bin] * self.error - self.value(weights)) / weights.sum())

    def resolution(self, weights: Floats) -> float:
        return 1 / float(weights.sum())

    def bias(self, weights: Floats) -> float:
        """The bias of a folded normal in each bin, were its true gap one SE nearer to 0."""
        gaps = np.abs(np.bincount(self.bin, weights * self.error))
        observed = np.bincount(self.bin, weights * self.error**2)
        calibrated = np.bincount(self.bin, weights * self.confidence * (1 - self.confidence))
        se = np.sqrt(np.maximum(observed, calibrated))
        z = np.maximum(share(gaps, se, 0.0) - 1, 0)
        excess = math.sqrt(2 / math.pi) * np.exp(-z * z / 2) - 2 * z * special.ndtr(-z)
        return float((se * excess).sum() / weights.sum())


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
        (x, sd_x), (y, sd_y) = (_centred(each, weights) for each in self._columns(weights))
        return share(total(weights, x, y), weights.sum(axis=1) * sd_x * sd_y).clip(-1, 1)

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
        x, y = (np.divide(*_centred(each, weights)) for each in self._columns(weights))
        return (x * y - self.value(weights) * (x * x + y * y) / 2) / weights.sum(), x, y


class Spearman(Pearson):
    """Pearson's r of the midranks."""

    def __init__(self, x: Floats, y: Floats) -> None:
        rows = np.arange(len(x))
        self.rankings = _WeightBelow(x, rows, rows), _WeightBelow(y, rows, rows)

    def gradient(self, weights: Floats) -> Floats:
        """A row also moves the ranks of the rows above it."""
        gradient, x, y = self._direct(weights)
        r = self.value(weights)
        for ranking, own, other in zip(self.rankings, (x, y), (y, x), strict=True):
            ranks, n = ranking.midranks(weights)
            sd = math.sqrt(total(weights, (ranks - n / 2) ** 2) / n)
            gradient -= ranking.midranks(weights * (other - r * own) / (n * sd))[0]
        return gradient

    def bias(self, weights: Floats) -> float:
        """It leans towards Kendall's tau (Hoeffding 1948), taken here as under normality."""
        rho = self.value(weights)
        tau = 2 / math.pi * math.asin(2 * math.sin(math.pi * rho / 6))
        return 3 * (tau - rho) / (float(weights.sum()) + 1)

    def _columns(self, weights: Floats) -> tuple[Floats, Floats]:
        return self.rankings[0].midranks(weights)[0], self.rankings[1].midranks(weights)[0]


def _centred(values: Floats, weights: Floats) -> tuple[Floats, Floats]:
    """The values less their weighted mean, and their SD: NaN where they are constant."""
    n = weights.sum(axis=-1)
    mean = total(weights, values) / n
    centred = values - mean[..., None]
    sd = np.sqrt(total(weights, centred, centred) / n)
    return centred, np.where(sd > NOISE * np.abs(mean), sd, np.nan)


def pass_at_k(n: ArrayLike, c: ArrayLike, k: int) -> Floats:
    """The chance that at least one of k attempts passes, from c passes in n (Chen et al. 2021)."""
    return 1 - pass_hat_k(n, np.subtract(n, c), k)


def pass_hat_k(n: ArrayLike, c: ArrayLike, k: int) -> Floats:
    """The chance that all of k attempts pass (Yao et al. 2024)."""
    samples, passed = np.asarray(n, float), np.asarray(c, float)
    if not np.all((samples >= whole(k, "k", least=1)) & (passed >= 0) & (passed <= samples)):
        raise ValueError(f"each item needs at least {k} samples, of which 0 to all pass")
    chance = np.ones(np.broadcast(samples, passed).shape)
    for drawn in range(k):
        chance *= np.maximum(passed - drawn, 0) / (samples - drawn)
    return chance
