"""How an aggregate's methods are named under the table."""

from __future__ import annotations

from truedigits.prose.methods import FIXED_TASKS, MANY_UNITS, OWN_RUNS, RUNS, SAMPLED_TASKS, Method
from truedigits.prose.methods import METHODS as SHARED
from truedigits.prose.references import EFRON, HEDGES, SATTERTHWAITE, article

_AGARWAL = article(
    "agarwal2021",
    "Agarwal, Rishabh and Schwarzer, Max and Castro, Pablo Samuel and Courville, Aaron and "
    "Bellemare, Marc G.",
    "Deep Reinforcement Learning at the Edge of the Statistical Precipice",
    "Advances in Neural Information Processing Systems",
    "2021 34 29304-29320",
)
_NEWCOMBE = article(
    "newcombe2006",
    "Newcombe, Robert G.",
    "Confidence Intervals for an Effect Size Measure Based on the Mann-Whitney Statistic. "
    "Part 2: Asymptotic Methods and Evaluation",
    "Statistics in Medicine",
    "2006 25 559-573",
)

# Agarwal et al. proposed the summaries and the stratified bootstrap, but no other interval here.
_BOOTSTRAP = (MANY_UNITS,), (_AGARWAL, EFRON)

METHODS = {
    "iqm": Method("interquartile mean", references=(_AGARWAL,)),
    "stratified-t": Method(
        "t interval stratified by task", (RUNS, FIXED_TASKS, OWN_RUNS), (SATTERTHWAITE,)
    ),
    "by-run-t": Method("t interval that takes a seed as one run on all tasks", (RUNS, FIXED_TASKS)),
    "over-tasks": Method("t interval", (SAMPLED_TASKS,)),
    "stratified-bootstrap": Method("percentile bootstrap interval", *_BOOTSTRAP),
    "stratified-bca": Method("BCa bootstrap interval", *_BOOTSTRAP),
    "improvement": Method(
        "Newcombe's score interval for the probability of improvement",
        (RUNS, FIXED_TASKS),
        (_NEWCOMBE, _AGARWAL),
    ),
    "improvement-over-tasks": Method(
        "score interval for the probability of improvement", (SAMPLED_TASKS,), (_AGARWAL,)
    ),
    "meta-unweighted": Method(
        "unweighted t interval for the pooled effect",
        ("a pooled effect's tasks are an independent sample",),
        (HEDGES,),
    ),
    "noncentral-t-corrected": SHARED["noncentral-t"],
}
