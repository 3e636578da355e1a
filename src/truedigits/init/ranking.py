"""Which of several readings of a folder is likeliest to be the table that the author wants."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

import numpy as np

from truedigits.init.frame import FILE, ROW, Field, Origin
from truedigits.init.names import headline_rank, is_aside
from truedigits.init.roles import Assignment
from truedigits.init.survey import Family, stem
from truedigits.stats.arrays import Floats

_MOST_ROWS, _MOST_FACTORS, _MOST_SUMMARY_ROWS, _MOST_CELLS = 300, 3, 2000, 60
_LARGEST_TABLE, _MOST_MEASURES = 30_000, 60
_ROUNDING = 6e-4
"""The relative error of a mean that was written with about three digits."""


def ranked(readings: Sequence[Assignment]) -> list[Assignment]:
    # Rows that were written twice are confirmed by any copy of their file.
    repeated = (raw for raw in readings if raw.of("seed", "fold", "item", "step"))
    means = {
        raw: _means(raw)
        for raw in repeated
        if ROW not in raw.of("seed") or not _has_few_repeats(raw)
    }
    pairs = (
        (raw, total) for raw in means for total in readings if len(total.frame) < len(raw.frame)
    )
    confirmed = {each for pair in pairs if _holds(pair[1], means[pair[0]]) for each in pair}

    def merit(found: Assignment) -> tuple[object, ...]:
        frame, measure, family = found.frame, found.measure, found.records.family
        repeats = found.of("item", "seed", "fold")
        side = (
            is_side_family(family) or is_aside(measure.name) or _is_part(found, readings, confirmed)
        )
        return (
            *plausibility(found),
            side or len(found.rows) > _MOST_FACTORS,
            measure.parsed.split == "validation",
            found not in confirmed,
            "step" in found.keys,
            bool(found.records.options),
            "system" not in found.keys,
            bool(measure.compute),
            not (measure.parsed.metric and measure.parsed.metric.name == "main_score"),
            not (_sure(found, repeats) or (repeats and found in confirmed)),
            0 if _has_a_file_each(found) else headline_rank(stem(family.paths[0])),
            measure.parsed.split != "test",
            -frame.count([FILE]),
            -frame.count(found.run),
            measure.rank,
        )

    return sorted(readings, key=merit)


def _has_few_repeats(found: Assignment) -> bool:
    """Whether only some of its cells have more than one row."""
    return len(found.frame) < 2 * found.frame.count(found.cell)


def _sure(found: Assignment, fields: Iterable[Field]) -> list[Field]:
    """The fields whose role no question is about."""
    return [own for own in fields if all(each.about != own for each in found.questions)]


def _has_a_file_each(found: Assignment) -> bool:
    """Whether its several files are systems, tasks or runs, and not variants of one sheet."""
    slots = found.frame.fields(Origin.PATH)
    is_cut_down = any(own in found.where for own in slots)
    outer = any(own in found.rows[:-1] and own in found.guessed for own in slots)
    return len(found.records.family.paths) > (2 if outer else 1) and not is_cut_down


def is_too_large(found: Assignment) -> bool:
    """Whether the table would take minutes to build, and fit in no paper."""
    rows, tasks = found.frame.count(found.rows), found.frame.count(found.of("task"))
    return max(rows, tasks) > 3 * _MOST_ROWS or rows * tasks > _LARGEST_TABLE


def plausibility(found: Assignment) -> tuple[int, ...]:
    """The lower, the likelier that it is a table of results at all."""
    rows, tier = found.frame.count(found.rows), found.measure.tier
    return (
        rows > _MOST_ROWS or is_too_large(found),
        tier > 2,
        found.frame.count(found.cell) < 2,
        tier,
        rows < 2,
    )


def is_side_family(family: Family) -> bool:
    return all(is_aside(path) or path.endswith(".md") for path in family.paths)


def is_rival(other: Assignment, best: Assignment) -> bool:
    """Whether it is as plausible, and does not only sum up or log the same runs."""
    is_stray = other.measure.kind == best.measure.kind and not (other.rows or other.of("step"))
    if is_stray and other.measure.tier <= 1:
        return True
    if plausibility(other) > plausibility(best):
        return False
    metrics = {
        each and each.name for each in (other.measure.parsed.metric, best.measure.parsed.metric)
    }
    if not other.values(other.cell) <= best.values(best.cell) or (
        len(metrics) > 1 and not other.of("step")
    ):
        return True
    are_totals = not any(each.of("seed", "fold", "item", "step") for each in (other, best))
    return are_totals and not _holds(best, _means(other))


def _is_part(found: Assignment, readings: Sequence[Assignment], confirmed: set[Assignment]) -> bool:
    """Whether it only breaks down, or fails to add up to, a total that the author wrote."""
    frame, files = found.frame, {*found.frame.values(FILE)}
    unsure = any(own.origin is not Origin.PATH and own in found.guessed for own in found.cell)
    for other in readings:
        is_smaller = len(other.frame) < len(frame) and other.frame.count(other.rows) > 1
        if not is_smaller or other.measure.tier > found.measure.tier:
            continue
        in_place = files == {*other.frame.values(FILE)}
        if unsure and in_place and other.frame.count(other.cell) < frame.count(found.cell):
            return True
        same_score = found.measure.kind in {each.kind for each in other.measures}
        is_total = in_place or (same_score and other.values(other.cell) == found.values(found.cell))
        in_lists = any(own.origin is Origin.INDEX for own in found.of("seed"))
        if is_total and (found.of("item") or in_lists) and found not in confirmed:
            return True
    return False


def _holds(total: Assignment, means: Floats) -> bool:
    """Whether a column of `total` has these means, which shows that the author reports them."""
    if len(total.whole) > _MOST_SUMMARY_ROWS or len(means) < 2:
        return False
    for each in total.measures[:_MOST_MEASURES]:
        values = total.whole.distinct_numbers(each.field)
        for scale in (1, 100, 0.01) if len(values) else ():
            gaps = np.abs(values[None, :] / scale - means[:, None]).min(axis=1)
            if (gaps <= _ROUNDING * np.abs(means)).mean() > 0.7 and len(values) < 20 * len(means):
                return True
    return False


def _means(found: Assignment) -> Floats:
    frame, scores = found.frame, found.frame.numbers(found.measure.field)
    if found.of("step"):
        run = [*found.cell, *found.of("seed", "fold", "item")]
        scores = frame.grouped(scores, run).transform("last").to_numpy()
    return np.unique(frame.grouped(scores, found.cell).mean().dropna().to_numpy()[:_MOST_CELLS])
