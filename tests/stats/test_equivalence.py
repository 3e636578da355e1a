import pytest

from tests.stats.matching import closed
from tests.support import reference
from truedigits.stats.means import tost


@pytest.mark.parametrize("design", ["paired", "welch"])
def test_matches_r(design):
    for case in reference("tost", f"{design}_tost"):
        got, expected = tost(**case["inputs"], paired=design == "paired"), case["expected"]
        assert got.equivalent is expected["equivalent"]
        assert [got.difference.value, got.difference.df, *got.difference.ci] == closed(
            [expected["estimate"], expected["df"], *expected["ci"]]
        )
        for name in ("t_lower", "p_lower", "t_upper", "p_upper", "p"):
            assert getattr(got, name) == closed(expected[name], atol=0)


def test_refuses_swapped_bounds_and_constant_scores():
    with pytest.raises(ValueError, match="lower must be below upper"):
        tost([1, 2], [1, 2], 1, -1)
    with pytest.raises(ValueError, match="do not vary"):
        tost([0.3, 0.6], [0.2, 0.5], -1, 1, paired=True)
