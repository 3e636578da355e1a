"""The decisions of an A/B test. Its intervals are those of any two independent samples."""

from benchmarks.coverage.simulation import Rate
from truedigits.config.study import Rules
from truedigits.inference.verdicts import judge
from truedigits.kinds.ab.analyze import MISMATCH_P, decided
from truedigits.model.findings import Comparison
from truedigits.model.keys import Key
from truedigits.stats.association import sample_ratio
from truedigits.stats.proportions import miettinen_nurminen

RULES, CONTROL, SESOI = Rules(), 0.2, 0.01


def decide(rng, n, gain):
    counts = rng.binomial(n, CONTROL + gain), n, rng.binomial(n, CONTROL), n
    comparison = Comparison(key=Key.of(), estimate=miettinen_nurminen(*counts), sesoi=SESOI)
    return decided(judge([comparison], RULES), [n], (), RULES)[0]


def ships(rng):
    found = decide(rng, 20_000, SESOI)
    return found.labels["decision"] == "ship", found.verdict == "better"


def settles(rng):
    """Whether a new experiment of the projected size decides, were the estimate the truth."""
    while True:
        first = decide(rng, 5000, 0.02)
        if (more := first.extras.get("n_more_needed")) and more.estimate.value:
            second = decide(rng, 5000 + more.estimate.value, first.estimate.value)
            return second.labels["decision"] != "keep-collecting", None


def voided(rng):
    return sample_ratio(rng.multinomial(10_000, [0.9, 0.1]), [9, 1]).p < MISMATCH_P, None


SCENARIOS = [
    Rate(name="ships a gain that only equals the sesoi", trial=ships, naive="p < 0.05", at_most=3),
    Rate(name="the projected size settles the decision", trial=settles, at_least=78),
    Rate(name="a sound 9:1 split fails the check", trial=voided, at_most=0.2, replications=20_000),
]
