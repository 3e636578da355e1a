"""The example of docs/methods.md shows what the product prints for that page's scores."""

import re

import pandas as pd
import pytest

import truedigits
from tests.support import ROOT

METRIC = {"f1": {"percent": True, "higher_is_better": True, "sesoi": 0.5}}


def tables(markdown):
    """Each table's cells by system, without its headings."""
    for table in re.findall(r"(?:^\|.*\n)+", markdown, re.MULTILINE):
        rows = ([cell.strip() for cell in line.split("|")[1:-1]] for line in table.splitlines()[2:])
        yield {system: cells for system, *cells in rows}


@pytest.mark.filterwarnings("ignore::truedigits.InputWarning")
def test_the_example():
    page = (ROOT / "docs/methods.md").read_text(encoding="utf-8")
    scores, leaderboard, comparison, *_ = tables(page)
    runs = pd.DataFrame(
        {"system": system, "seed": seed, "f1": float(score) / 100}
        for system, cells in scores.items()
        for seed, score in enumerate(cells)
    )

    def printed(kind):
        table = truedigits.table(runs, METRIC, kind=kind, baseline="base", version=2)
        return next(tables(table.to_markdown()))

    assert printed("leaderboard") == leaderboard
    rows = printed("comparison")
    assert rows.keys() == comparison.keys()
    for system, cells in comparison.items():
        assert set(cells) <= set(rows[system])
