"""Differences between systems, each with its interval, effect size and verdict."""

from __future__ import annotations

from truedigits.config.study import Study
from truedigits.errors import listing, refusal
from truedigits.inference.score_table import analyze_scores
from truedigits.kinds.comparison.spec import Spec
from truedigits.model.findings import Findings
from truedigits.scores.scores import Scores


def analyze(scores: Scores, spec: Spec, study: Study) -> Findings:
    findings = analyze_scores(scores, spec, study, best_within="table")
    if not findings.comparisons:
        systems = dict.fromkeys(entry.key.system for entry in findings.estimates)
        raise refusal(
            "a comparison needs a system and its baseline on the same task and metric, "
            f"but there is no such pair among {listing(systems)}.",
            "Check the source's `files` and the table's `systems`, or use `kind: leaderboard`.",
        )
    return findings
