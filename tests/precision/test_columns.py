from dataclasses import replace
from decimal import Decimal

import numpy as np
import pytest

from truedigits.formats.numbers import plain_text
from truedigits.model.estimate import Estimate
from truedigits.model.findings import (
    DIFFERENCE,
    EXACT,
    PERCENT,
    PLAIN,
    POINTS,
    RATIO,
    Comparison,
    Entry,
    Findings,
    Quantity,
)
from truedigits.model.keys import Key
from truedigits.precision.findings import round_findings

BY_COLUMN = {"rounding": "column", "skewed": "column"}


def entry(row, value, below=None, above=None, *, scale=PERCENT, task=None):
    ci = below and (value - below, value + (below if above is None else above))
    estimate = Estimate(value=value, ci=ci, se=below and below / 2, method="t", n_seeds=3)
    key = Key.of(system=str(row), task=task, metric="m")
    return Entry(key=key, estimate=estimate, scale=scale, sd=below and below / 2.5)


def rounded(*cells, scale=PERCENT, **options):
    entries = tuple(entry(row, *cell, scale=scale) for row, cell in enumerate(cells))
    return round_findings(Findings(estimates=entries), **BY_COLUMN | options)


def texts(*cells, **options):
    return [plain_text(each.number, each.style) for each in rounded(*cells, **options).estimates]


def test_a_noisy_cell_keeps_the_columns_decimals():
    cells = (85.217, 0.41), (84.111, 0.5), (70.049, 9.02)
    assert texts(*cells) == ["85.2 ± 0.5", "84.1 ± 0.5", "70.0 ± 9.1"]


def test_the_whole_column_gains_the_digit_that_keeps_a_score_from_100():
    cells = (99.98, 0.01), (84.111, 0.5), (70.049, 0.9)
    assert texts(*cells) == ["99.98 ± 0.01", "84.11 ± 0.50", "70.05 ± 0.90"]


def test_a_skewed_interval_prints_its_larger_distance():
    assert texts((92.3, 2.1), (94.6, 2.9, 1.9)) == ["92.3 ± 2.1", "94.6 ± 2.9"]


def test_one_cell_at_the_ceiling_gives_its_column_both_distances():
    assert texts((92.3, 2.1), (99.0, 2.9, 0.8)) == ["92.3 +2.1/-2.1", "99.0 +0.8/-2.9"]


@pytest.mark.parametrize(("are_columns", "expected"), [(True, "±"), (False, "+")])
def test_tasks_that_are_rows_share_one_form(are_columns, expected):
    entries = entry(0, 92.3, 2.1, task="a"), entry(0, 99.0, 2.9, 0.8, task="b")
    found = round_findings(Findings(estimates=entries), **BY_COLUMN, tasks_are_columns=are_columns)
    assert expected in plain_text(found.estimates[0].number, "pm")


def test_tasks_share_their_decimals_unless_their_scales_differ():
    cells = {"a": (85.21, 0.22), "b": (70.44, 1.3), "c": (61.08, 0.9), "d": (38_123.0, 910.0)}
    entries = tuple(entry(0, *cell, scale=PLAIN, task=task) for task, cell in cells.items())
    found = round_findings(Findings(estimates=entries), **BY_COLUMN).estimates
    assert [each.number.value for each in found] == ["85.2", "70.4", "61.1", "38100"]


def test_a_small_mean_and_its_sd_have_the_same_decimals_and_do_not_vanish():
    cells = (0.31, 0.07), (0.0038, 0.0045), (0.124, 0.07)
    expected = ["0.310 ± 0.028", "0.004 ± 0.002", "0.124 ± 0.028"]
    assert texts(*cells, scale=PLAIN, style="sd") == expected


def test_bare_values_have_only_the_digits_that_all_of_them_support():
    assert texts((85.27, 0.15), (84.11, 0.15), (70.04, 1.9), style="bare") == ["85", "84", "70"]


@pytest.mark.parametrize("rounding", ["cell", "column"])
def test_a_standard_error(rounding):
    assert texts((93.5, 3.48), (94.5, 3.22), style="se", rounding=rounding) == [
        "93.5 ± 1.7",
        "94.5 ± 1.6",
    ]


def test_huge_and_tiny_values_are_powers_of_ten():
    cells = (5.48, 0.025), (5.727, 0.062), (2.13e15, 6.2e14)
    assert texts(*cells, scale=PLAIN) == ["5.48 ± 0.03", "5.73 ± 0.07", "2.1e15 ± 0.7e15"]
    assert texts((3.14e-7, 5e-8), (2.2e-4, 4e-5), scale=PLAIN) == [
        "3.1e-7 ± 0.5e-7",
        "2.2e-4 ± 0.4e-4",
    ]
    assert texts((2.13e15,), (6_738_415_616,), scale=EXACT) == ["2.13e15", "6,738,415,616"]


def test_a_difference_from_a_huge_score_has_no_more_digits_than_that():
    entries = entry("a", 5.48, 0.025, scale=PLAIN), entry("b", 2.13e15, 6.2e14, scale=PLAIN)
    gap = Comparison(
        key=Key.of(system="a", baseline="b", metric="m"),
        estimate=Estimate(value=-2.13e15, ci=(-2.75e15, -1.51e15), method="t"),
        scale=DIFFERENCE,
    )
    found = round_findings(Findings(estimates=entries, comparisons=(gap,)), **BY_COLUMN)
    assert found.comparisons[0].bare["difference"].value == "-2.1e15"
    assert plain_text(found.comparisons[0].number) == "-2.1e15 [-2.8e15, -1.5e15]"


def decimals(digits):
    return len(digits.partition("e")[0].partition(".")[2])


@pytest.mark.parametrize("style", ["pm", "interval", "sd", "se", "bare"])
def test_percentages_have_one_form_and_one_count_of_decimals(style):
    random = np.random.default_rng(2)
    for _ in range(150):
        values = random.uniform(0.5, 99.5, 5).tolist()
        cells = [(x, *np.minimum(10 ** random.uniform(-1.5, 1, 2), [x, 100 - x])) for x in values]
        numbers = [each.number for each in rounded(*cells, style=style).estimates]
        parts = [p for n in numbers for p in (n.value, n.plus, n.minus, n.low, n.sd, n.se) if p]
        assert len({*map(decimals, parts)}) == 1
        assert len({number.is_lopsided for number in numbers}) == 1


def test_at_any_size_the_digits_are_true_and_the_printed_interval_holds_the_real_one():
    random, powers = np.random.default_rng(3), 0
    for _ in range(300):
        sizes = 10 ** (random.uniform(-12, 12) + random.normal(0, random.choice([0.3, 4]), 4))
        cells = [
            (float(x * random.choice([1, -1])), *(x * 10 ** random.uniform(-3, 0.5, 2)).tolist())
            for x in sizes
        ]
        for each in rounded(*cells, scale=PLAIN).estimates:
            number, estimate = each.number, each.entry.estimate
            value, slack = Decimal(number.value), Decimal(f"0.5001e{number.unit}")
            low, high = map(Decimal, estimate.ci)
            assert abs(value - Decimal(estimate.value)) <= slack
            assert Decimal(number.low) <= low + slack / 1000 and high - slack / 1000 <= Decimal(
                number.high
            )
            assert value - Decimal(number.minus) <= low + slack
            assert value + Decimal(number.plus) >= high - slack
            assert decimals(number.value) == decimals(number.plus)
            assert len(number.value) < 14
            powers += "e" in number.value
    assert powers > 200


@pytest.mark.parametrize(("are_columns", "expected"), [(True, "97 ± 4"), (False, "97.1 ± 4.0")])
def test_percentages_of_metrics_that_share_a_column_share_its_decimals(are_columns, expected):
    other = replace(entry(0, 97.1, 4.0, scale=POINTS), key=Key.of(system="0", metric="other"))
    entries = entry(0, 96.5, 1.0, scale=POINTS), entry(1, 90.2, 1.0, scale=POINTS), other
    options = {**BY_COLUMN, "metrics_are_columns": are_columns}
    found = round_findings(Findings(estimates=entries), **options).estimates
    assert plain_text(found[-1].number, "pm") == expected


def gap(row, value, half, **extras):
    estimate = Estimate(value=value, ci=(value - half, value + half), method="t")
    key = Key.of(system=str(row), baseline="base", metric="m", statistic="difference")
    return Comparison(key=key, estimate=estimate, scale=POINTS, extras=extras)


def relatives(form, scale, *cells):
    own = (Quantity(gap(0, *cell).estimate, scale) for cell in cells)
    gaps = tuple(gap(row, 1.0, 0.5, **{form: each}) for row, each in enumerate(own))
    return round_findings(Findings(comparisons=gaps), **BY_COLUMN).comparisons


@pytest.mark.parametrize(
    ("form", "scale", "cells", "expected"),
    [
        ("ratio", RATIO, [(1.56, 0.03), (3.53, 0.1), (4.33, 0.3)], ["1.6", "3.5", "4.3"]),
        ("ratio", RATIO, [(1.56, 0.03), (41.2, 25)], ["1.6", "41"]),
        ("ratio", RATIO, [(23.4, 0.3), (41.2, 25)], ["23", "41"]),
        ("percent", POINTS, [(0.62, 0.1), (1.44, 0.1), (30.2, 5)], ["0.6", "1.4", "30.2"]),
        ("percent", POINTS, [(3.4, 2), (30.2, 5)], ["3", "30"]),
    ],
)
def test_a_noisy_relative_difference_does_not_wipe_out_the_others(form, scale, cells, expected):
    assert [each.bare[form].value for each in relatives(form, scale, *cells)] == expected


def test_a_ratio_with_its_limits_keeps_two_digits_too():
    found = relatives("ratio", RATIO, (1.56, 0.03), (40, 12), (50, 15))
    assert plain_text(found[0].extras["ratio"]) == "1.6 [1.5, 1.6]"


@pytest.mark.parametrize(
    ("of_score", "of_gap", "expected"),
    [(0.3, 0.4, "2.04"), (0.5, 0.7, "2.0"), (0.5, 0.1, "2.04"), (0.03, 0.4, "2.0")],
)
def test_differences_gain_one_digit_to_match_their_scores(of_score, of_gap, expected):
    findings = Findings(
        estimates=(entry(0, 78.151, of_score),), comparisons=(gap(0, 2.041, of_gap),)
    )
    assert round_findings(findings, **BY_COLUMN).comparisons[0].number.value == expected
