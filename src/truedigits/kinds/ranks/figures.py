"""The critical-difference diagram."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from matplotlib.figure import Figure

from truedigits.config.study import Study
from truedigits.formats.figures.critical_difference import MeanRank, critical_difference
from truedigits.kinds.ranks.spec import Spec
from truedigits.layout.labels import levels_label
from truedigits.layout.plots import figure_width, printed
from truedigits.model.findings import Comparison, Findings
from truedigits.model.rounded import RoundedFindings
from truedigits.prose.methods import ADJUSTMENTS


def figures(
    findings: Findings, rounded: RoundedFindings, spec: Spec, study: Study
) -> dict[str, Figure]:
    ranked = {
        key.system: MeanRank(
            levels_label(study, key.compared).plain,
            each.entry.estimate.value or 0,
            each.detailed.value,
        )
        for each in rounded.estimates
        if (key := each.entry.key).system is not None and each.detailed
    }
    groups = [(ranked[a].rank, ranked[b].rank) for a, b in cliques([*ranked], findings.comparisons)]
    critical = rounded.estimates[-1]
    nemenyi = findings.comparisons[0].estimate.method == "nemenyi"
    adjustment = ADJUSTMENTS.get(study.rules.multiplicity, "no")
    test = "Nemenyi's test" if nemenyi else f"Wilcoxon's test with {adjustment} adjustment"
    figure = critical_difference(
        [*ranked.values()],
        groups,
        difference=critical.entry.estimate.value if nemenyi else None,
        difference_label=f"CD = {printed(critical.number)}",
        note=f"Mean ranks; 1 is best. A bar joins systems that {test} cannot tell apart "
        f"(α = {study.rules.alpha:g}).",
        width=figure_width(study),
    )
    return {"critical_difference": figure}


def cliques(order: Sequence[str], comparisons: Sequence[Comparison]) -> Iterator[tuple[str, str]]:
    """The first and last of each longest run of neighbours in which no two differ."""
    alike = {
        frozenset((each.key.system, each.key.baseline))
        for each in comparisons
        if each.verdict == "unresolved"
    }
    last = 0
    for first in range(len(order)):
        reached = last = max(last, first)
        while last + 1 < len(order) and all(
            frozenset((member, order[last + 1])) in alike for member in order[first : last + 1]
        ):
            last += 1
        if last > reached:
            yield order[first], order[last]
