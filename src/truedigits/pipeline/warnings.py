"""Which warnings matter most, and a paper's warnings in a few lines."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from fnmatch import fnmatchcase

from truedigits.model.findings import BuildWarning

_UNKNOWN = "?"
_WORST_FIRST = (
    # A score may be wrong, or be taken the wrong way round.
    "direction mixed-scales above-100 labels-differ confidence unknown-class pooled-rows",
    "counted-twice may-sum-up copied-run copied-file ignored-label not-a-count shared-n",
    "stray-quote totals-as-items",
    "sample-ratio best-on-reported header-differs doc-hash task-version task-setup different-n",
    "different-items partial-run limit invalidated unlike-seeds similar-ids unmatched-value",
    "tested-after some-documents scored-errors",
    "normalized-alike epochs averaged logged-again several-sheets identical-seeds all-tied",
    "function-of-one-row unlike-items folds-as-seeds many-folds same-test-items",
    "templates-as-samples position-bias tokenizer unicode-forms tokenized empty-reference",
    "shadowed-module mean-of-corpus-metric judge-only",
    "constant-difference one-class one-decision outlier-run sample-ratio-doubt shared-luck",
    # Results are missing, or do not rest on the same footing.
    "all-failed failed-runs missing-seeds missing-dropped missing-filled intersected no-data",
    "incomplete-filled no-rows shared-items undefined self-battles unconnected unused-labels",
    "no-metric no-level other-records uneven-steps uneven-search not-tried uneven-levels",
    "uneven-curve incomplete-rows partial-average mixed-average partial-weights unlike-scales",
    "chosen-missing not-normalized hidden-note subtasks unused-name",
    # An interval or a verdict claims more than it should.
    "no-n-seeds no-spread one-run no-interval no-runs bold-untested test-disagrees",
    "related-tasks same-items",
    "clusters-ignored related-respondents clustered-alpha bootstrap-few-* skewed-seeds",
    "skewed-items few-clusters one-cluster uneven-scatter unequal-spread sparse-table",
    "undefined-resamples bootstrap-edge few-resamples no-n unused-n partial-item-noise",
    "totals-beside-items seeds-only-test runs-only-bootstrap method-not-applied no-bootstrap",
    "best-run no-prompts one-sided borrowed-run dependent-runs each-interval",
    "needs-attention no-interactions rough-effects unsupported-digits digits",
    # A code that is not listed may be serious, so it comes before those that are not.
    _UNKNOWN,
    # The page has a flaw, or lacks something that was asked for.
    "unprintable not-unicode too-wide too-long too-small long-table off-the-axis no-baseline",
    "no-average nothing-bold no-pooled-effect constant-task unranked empty-cell no-calibration",
    "no-power no-sesoi",
    # The results hold, and more could be learnt.
    "test-too-few two-seeds few-tasks underpowered same-runs unmatched-items independent-items",
    "unpaired-seeds unpaired-totals lone-system systems-as-units averaged-rows reversed-items",
    "coarse-summary constant-items item-selection summary-rows excluded",
    "merged-ids paired-by-input deleted-runs",
)
SEVERITY = tuple(code for line in _WORST_FIRST for code in line.split())
"""Every warning's code, or a pattern for several. docs/reference/warnings.md explains each."""


def worst_first(warnings: Iterable[BuildWarning]) -> list[BuildWarning]:
    return sorted(warnings, key=lambda warning: _place(warning.code))


def each_kind_once(by_table: Mapping[str, Iterable[BuildWarning]]) -> Iterator[str]:
    """The first message of each code, with its tables, where the others are, and the code."""
    kinds: dict[str, dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
    for table, warnings in by_table.items():
        for warning in warnings:
            kinds[warning.code][warning.message].append(table)
    for code in sorted(kinds, key=_place):
        (message, tables), *others = kinds[code].items()
        line = f"[{_names(tables)}] {message}"
        if others:
            where = _names(table for _, own in others for table in own)
            line += f" The report has {len(others):,} more like this, for {where}."
        yield f"{line} [{code}]"


def _place(code: str) -> int:
    listed = (place for place, own in enumerate(SEVERITY) if fnmatchcase(code, own))
    return next(listed, SEVERITY.index(_UNKNOWN))


def _names(tables: Iterable[str]) -> str:
    return ", ".join(dict.fromkeys(tables))
