import math

import numpy as np
import pytest

from truedigits.codec import load_results, save_results
from truedigits.model.estimate import Estimate
from truedigits.model.findings import Entry, Findings
from truedigits.model.keys import Key

ESTIMATE = Estimate(value=0.1 + 0.2, ci=(-5e-324, 1.7976931348623157e308), df=4, method="t")


def findings(system="ours", **fields):
    return Findings(estimates=(Entry(key=Key.of(system=system), estimate=ESTIMATE, **fields),))


@pytest.mark.parametrize(
    "value",
    [
        findings(sd=0.0, citable=False),
        findings(system="NaN-guard"),
        findings(sd=np.float32(0.5), beaten=np.True_, n_levels={"language": np.int64(3)}),
    ],
    ids=["plain", "named NaN", "numpy"],
)
def test_what_is_saved_loads_unchanged(value, tmp_path):
    save_results(value, tmp_path / "f.json")
    loaded = load_results(Findings, tmp_path / "f.json")
    assert loaded == value
    assert type(loaded.estimates[0].estimate.df) is int


@pytest.mark.parametrize("number", [math.nan, -math.inf])
def test_a_number_that_is_not_finite_is_never_stored_as_a_missing_one(number, tmp_path):
    save_results(findings(sd=number), tmp_path / "f.json")
    with pytest.raises(ValueError, match="finite number"):
        load_results(Findings, tmp_path / "f.json")
