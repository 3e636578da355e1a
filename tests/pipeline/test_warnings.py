from truedigits.model.findings import BuildWarning
from truedigits.pipeline.warnings import each_kind_once


def test_each_kind_comes_once_and_the_worst_first():
    weak, flipped = BuildWarning("underpowered", "Weak."), BuildWarning("direction", "Flipped.")
    by_table = {
        "main": [weak, BuildWarning("of-a-later-reader", "Odd.")],
        "small": [BuildWarning("underpowered", "Weaker."), flipped],
        "wide": [BuildWarning("too-wide", "Wide."), weak, BuildWarning("bootstrap-few-x", "Few.")],
    }
    assert list(each_kind_once(by_table)) == [
        "[small] Flipped. [direction]",
        "[wide] Few. [bootstrap-few-x]",
        "[main] Odd. [of-a-later-reader]",
        "[wide] Wide. [too-wide]",
        "[main, wide] Weak. The report has 1 more like this, for small. [underpowered]",
    ]
