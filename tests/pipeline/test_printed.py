from dataclasses import replace

from tests.projects import outcomes, seed_files
from tests.support import write
from truedigits.pipeline.printed import Printed


def test_of_two_effect_sizes_with_equal_digits_the_sentences_own_is_named(tmp_path):
    table = {"kind": "leaderboard", "source": "runs", "metrics": ["acc"], "baseline": "base"}
    sources = {"runs": {"files": "raw/{system}.csv"}}
    (outcome,) = outcomes(write(tmp_path, seed_files()), sources=sources, tables={"main": table})
    (rounded,), shown = outcome.view.results.comparisons, outcome.presented
    assert any("g = " in sentence.text.plain for sentence in shown.sentences)
    twins = replace(rounded, effects={"lift": rounded.effects["g"], "g": rounded.effects["g"]})
    names = {*Printed(shown.table, shown.sentences).names(rounded.comparison, twins)}
    assert names & {"g", "lift"} == {"g"}
