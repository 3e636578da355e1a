from truedigits.codec import from_json, to_json
from truedigits.formats.numbers import plain_text
from truedigits.model.estimate import Estimate
from truedigits.model.findings import PERCENT, PLAIN, Entry, Findings
from truedigits.model.keys import Key
from truedigits.model.rounded import RoundedFindings
from truedigits.precision.findings import round_findings


def column(*cells, scale=PERCENT, style):
    entries = tuple(
        Entry(
            key=Key.of(system=str(row), metric="m"),
            estimate=Estimate(value=value, ci=half and (value - half, value + half), method="t"),
            scale=scale,
        )
        for row, (value, half) in enumerate(cells)
    )
    return round_findings(Findings(estimates=entries), style=style)


def texts(rounded):
    return [plain_text(each.number, rounded.style) for each in rounded.estimates]


def test_a_column_with_intervals_shares_the_median_unit():
    rounded = column((85.217, 0.11), (84.111, 0.5), (70.049, 0.9), style="pm")
    assert texts(rounded) == ["85.2 ± 0.2", "84.1 ± 0.5", "70.0 ± 0.9"]


def test_a_shared_unit_never_makes_a_false_100():
    rounded = column((99.98, 0.01), (84.111, 0.5), (70.049, 0.9), style="interval")
    assert texts(rounded)[0] == "99.98 [99.9, 100.0]"


def test_a_shared_unit_never_wipes_out_a_small_value():
    cells = (38_123.0, 900.0), (21_456.0, 800.0), (4.452, 0.05)
    assert texts(column(*cells, scale=PLAIN, style="pm"))[2] == "4.5 ± 0.1"
    assert texts(column(*cells, scale=PLAIN, style="bare"))[2] == "4.5"


def test_no_bare_cell_gains_a_digit_and_one_noisy_row_coarsens_no_other():
    rounded = column((85.217, 0.01), (84.111, 0.15), (80.06, 0.15), (70.449, 1.5), style="bare")
    assert texts(rounded) == ["85.2", "84.1", "80.1", "70"]
    assert not rounded.warnings


def test_unsupported_and_unknown_digits_are_warned_of_in_the_note():
    rounded = column((67.07, 7.0), (51.234, None), style="bare")
    assert texts(rounded) == ["67", "51.2"]
    assert [warning.code for warning in rounded.warnings if warning.note] == [
        "digits",
        "no-interval",
    ]


def test_rounded_findings_survive_the_trip_between_jobs():
    rounded = column((67.07, 7.0), (51.234, None), style="pm")
    assert from_json(RoundedFindings, to_json(rounded)) == rounded


def test_numbers_without_uncertainty_are_not_padded_with_invented_zeros():
    assert texts(column((8.0, None), (21.0, None), style="pm")) == ["8.0", "21.0"]
    assert texts(column((8.25, None), (21.0, None), style="bare")) == ["8.25", "21.0"]


def test_precise_neighbours_give_a_noisy_cell_one_more_digit_at_most():
    rounded = column((99.912, 0.02), (99.934, 0.02), (67.0921, 1.6224), style="pm")
    assert texts(rounded)[2] == "67.09 ± 1.63"


def test_perfect_scores_do_not_set_the_columns_unit():
    rounded = column((100.0, 0.03), (100.0, 0.03), (67.0921, 1.6224), style="pm")
    assert texts(rounded)[2] == "67.1 ± 1.7"
