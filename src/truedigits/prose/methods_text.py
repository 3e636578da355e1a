"""The paragraph that says how every error bar was made, and the works that it cites."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TypeVar

from truedigits.config.study import Rules
from truedigits.config.table import TableSpec
from truedigits.formats.templates import Templates
from truedigits.layout.labels import percentage, series
from truedigits.layout.view import View
from truedigits.model.findings import Result
from truedigits.model.table import Table
from truedigits.model.text import Method, Span, Text
from truedigits.model.variance import SOURCES, axes
from truedigits.precision.findings import RELATIVE
from truedigits.prose.methods import (
    ABOUT_RUNS,
    ADJUSTMENT_REFERENCES,
    ADJUSTMENTS,
    HANSEN,
    HOLM,
    POST,
)
from truedigits.prose.notes import commonest_first, sample_sizes
from truedigits.prose.sentences import adjustment, leading_effect

# So that no key repeats one in the paper's own bibliography.
_KEY_PREFIX = "truedigits:"
_KEY = re.compile(r"(?<=\{)[^,]+")

MOST_WORDS = 120
_MOST_METHODS = 4
_ORIGINS = {source.plural: source.origin for source in SOURCES.values()}
_NEW_PARAGRAPH = Text((Span("\n\n", "paragraph"),))
# A signature is wider than a column, so a line must be able to end within it.
_BAR = Text.with_raw("|", {"latex": r"\textbar\hspace{0pt plus 1em}"})

T = TypeVar("T", bound=Hashable)
_Indices = tuple[int, ...]
"""Places in the paper's list of tables."""


@dataclass(frozen=True, kw_only=True)
class TableMethods:
    """What the methods paragraph says of one table."""

    reference: Text
    """What follows the word `Table` where the paper refers to it."""
    styles: tuple[str, ...]
    """Those of its error bars, if it has any."""
    sources: Text
    """What varies in them."""
    runs: Text
    """How many there are, such as `5 seeds`."""
    run_word: str
    methods: tuple[Method, ...]
    compares: bool
    adjusts: bool
    tests_bold: bool
    ties: str = "holm"
    bold: str = "tied"
    skewed: str = "cell"
    varies: tuple[str, ...] = ()
    adjusts_intervals: bool = False
    signatures: tuple[str, ...] = ()


@dataclass(frozen=True)
class _MethodUse:
    """The methods that exactly these tables use."""

    named: Text
    plural: bool
    methods: tuple[Method, ...]
    also: bool
    """Whether the paragraph has already named other methods of theirs."""

    @property
    def assumes(self) -> list[str]:
        return list(dict.fromkeys(clause for method in self.methods for clause in method.assumes))


def table_methods(view: View[TableSpec], table: Table) -> TableMethods:
    """Only what the table prints counts."""
    scores: list[Result] = [each.entry for each in view.results.estimates]
    results = scores + [each.comparison for each in view.results.comparisons]
    cells = [cell for cell in table.cells if cell.number]
    printed = {cell.key for cell in cells if not cell.part}
    uncertain = [result for result in results if result.estimate.ci and result.key in printed]
    designs = filter(None, commonest_first(uncertain, lambda result: result.estimate.varies))
    own = [(c, each) for c in cells if c.key and not c.part and (each := view.entries.get(c.key))]
    styles: list[str] = [
        *dict.fromkeys(
            c.style for c, each in own if c.style == each.style and not each.entry.scale.exact
        )
    ]
    if not any(cell.number and cell.number.sd for cell in cells):
        styles = ["bare" if style == "sd" else style for style in styles]
    if not any(cell.number and cell.number.se for cell in cells):
        styles = ["bare" if style == "se" else style for style in styles]
    rules = view.study.rules
    methods: Iterable[Method] = map(view.method, (*table.methods, *_of_effects(view, table)))
    varies = tuple(dict.fromkeys(name for each in results for name in each.estimate.varies))
    if "runs" not in axes(varies):
        # One checkpoint on five benchmarks has no runs to assume anything of.
        methods = (
            replace(m, assumes=tuple(c for c in m.assumes if c not in ABOUT_RUNS)) for m in methods
        )
    return TableMethods(
        reference=_reference(view),
        styles=tuple(styles or ["interval"]) if uncertain else (),
        sources=view.say("methods-sources", designs=list(designs), origins=_ORIGINS),
        runs=view.say("methods-runs", **sample_sizes(view, scores or results)),
        run_word=view.run_source.plural,
        methods=tuple(dict.fromkeys(methods)),
        compares=view.family > 0,
        adjusts=adjustment(view) is not None,
        tests_bold=bool(uncertain) and any(cell.face for cell in cells),
        # A table of ranks is marked by the test that it draws.
        ties="holm" if view.spec.kind == "ranks" else rules.ties,
        bold=rules.bold,
        skewed=rules.skewed,
        varies=varies,
        adjusts_intervals=view.adjusted_level is not None,
        signatures=tuple(dict.fromkeys(s for each in results for s in each.estimate.signatures)),
    )


def methods_paragraph(
    described: Sequence[TableMethods], rules: Rules, templates: Templates
) -> tuple[Text, list[str]]:
    """The paragraph, and its BibTeX entries."""
    cited: dict[str, None] = {}

    def cite(*entries: str | None) -> Text:
        cited.update(dict.fromkeys(filter(None, entries)))
        return _cited(*entries)

    uses, styles = list(_uses(described)), _tables_by(described, lambda each: each.styles)
    assumed = Counter(clause for use in uses for clause in use.assumes)
    adjusts = any(each.adjusts for each in described)
    marked = _tables_by(described, lambda each: [(each.ties, each.bold)] * each.tests_bold)
    ties = {rule for rule, _ in marked}
    text = templates.say(
        "methods",
        level=percentage(rules.level),
        alpha=f"{rules.alpha:g}",
        styles={style: _named(described, tables, styles) for style, tables in styles.items()},
        sources=_statements(described, lambda each: each.sources),
        runs=_statements(described, lambda each: each.runs),
        sd_over=series(dict.fromkeys(p.run_word for p in described if "sd" in p.styles), "or"),
        uses=[
            {
                "tables": use.named,
                "plural": use.plural,
                "also": use.also,
                "methods": [method.name + cite(*method.references) for method in use.methods],
                "assumes": [clause for clause in use.assumes if assumed[clause] == 1],
            }
            for use in uses
        ],
        common_assumptions=[clause for clause, n in assumed.items() if n > 1],
        new_paragraph=_NEW_PARAGRAPH,
        compares=any(each.compares for each in described),
        adjustment=ADJUSTMENTS.get(rules.multiplicity) if adjusts else None,
        adjustment_citation=cite(
            ADJUSTMENT_REFERENCES.get(rules.multiplicity) if adjusts else None
        ),
        adjusted_intervals=_adjusted_intervals(described),
        tests_bold=bool(marked),
        marks=[
            (*rule, _named(described, tables, marked) if len(marked) > 1 else Text())
            for rule, tables in marked.items()
        ],
        holm_citation=cite(HOLM if "holm" in ties else None),
        elimination_citation=cite(HANSEN if "elimination" in ties else None),
        skewed={each.skewed for each in described if "pm" in each.styles},
        signatures=(signatures := _signatures(described)),
        sacrebleu_citation=cite(POST if signatures else None),
    )
    return text, [_KEY.sub(lambda key: _KEY_PREFIX + key[0], entry, count=1) for entry in cited]


def short_methods(described: Sequence[TableMethods], rules: Rules, templates: Templates) -> Text:
    """One paragraph for the paper's body. It names as many methods as it has room for."""
    methods = Counter(
        method.name + _cited(*method.references[:1])
        for each in described
        for method in each.methods
    )
    varies = dict.fromkeys(name for each in described if each.styles for name in each.varies)
    origins = dict.fromkeys(_ORIGINS.get(name) or f"the sampling of {name}" for name in varies)
    ties = {each.ties for each in described if each.tests_bold}
    adjusts = any(each.adjusts for each in described)
    runs = dict.fromkeys(each.runs for each in described if each.runs)
    for n in range(min(len(methods), _MOST_METHODS), -1, -1):
        text = templates.say(
            "short/methods",
            level=percentage(rules.level),
            alpha=f"{rules.alpha:g}",
            styles={style for each in described for style in each.styles},
            larger=any(each.skewed == "column" for each in described if "pm" in each.styles),
            sd_over=series(dict.fromkeys(p.run_word for p in described if "sd" in p.styles), "or"),
            sources=series(origins),
            everywhere=len({each.sources for each in described if each.styles}) == 1,
            only_runs=axes(tuple(varies)) == ("runs",),
            runs=next(iter(runs)) if len(runs) == 1 else Text(),
            methods=[name for name, _ in methods.most_common(n)],
            more_methods=n < len(methods),
            compares=any(each.compares for each in described),
            adjustment=ADJUSTMENTS.get(rules.multiplicity) if adjusts else None,
            adjustment_citation=_cited(ADJUSTMENT_REFERENCES.get(rules.multiplicity)),
            adjusted_intervals=_adjusted_intervals(described),
            ties=ties,
            elimination_citation=_cited(HANSEN),
            signatures=_signatures(described),
            sacrebleu_citation=_cited(POST),
        )
        if len(text.plain.split()) <= MOST_WORDS:
            break
    return text


def _adjusted_intervals(described: Sequence[TableMethods]) -> str | None:
    """In `all` of the tables that adjust their p values, in `some`, or in none."""
    flags = [each.adjusts_intervals for each in described if each.adjusts]
    return ("all" if all(flags) else "some") if any(flags) else None


def _signatures(described: Sequence[TableMethods]) -> Text:
    every = dict.fromkeys(signature for each in described for signature in each.signatures)
    return series(Text.join(_BAR, signature.split("|")) for signature in every)


def _cited(*entries: str | None) -> Text:
    known = [entry for entry in entries if entry]
    return _citation(known) if known else Text()


def _reference(view: View[TableSpec]) -> Text:
    """A bare tabular has no label of ours, but its author may have said which they gave it."""
    name = f"“{view.name}”"
    labelled = view.spec.label or view.spec.environment != "tabular"
    return Text.marked(name, "reference", view.label) if labelled else Text.of(name)


def _of_effects(view: View[TableSpec], table: Table) -> list[str]:
    """The methods of the effect sizes in the table."""
    printed = {(cell.key, cell.part) for cell in table.cells if cell.part}
    methods = (
        each.comparison.effects[name].estimate.method
        for key, each in view.comparisons.items()
        if (name := leading_effect(each)) and (key, name) in printed
    )
    relative = (
        view.comparisons[cell.key].comparison.extras[cell.part].estimate.method
        for cell in table.cells
        if cell.key and cell.part in RELATIVE and cell.number and cell.style != "bare"
    )
    return [method for method in (*methods, *relative) if view.method(method).assumes]


def _tables_by(
    described: Sequence[TableMethods], facts: Callable[[TableMethods], Iterable[T]]
) -> dict[T, _Indices]:
    """Each fact once, with the tables that it holds for."""
    tables: dict[T, _Indices] = {}
    for i, each in enumerate(described):
        for fact in facts(each):
            tables[fact] = (*tables.get(fact, ()), i)
    return tables


def _statements(
    described: Sequence[TableMethods], fact: Callable[[TableMethods], T]
) -> dict[T, Text]:
    """Each answer to one question, with the names of its tables."""
    facts = _tables_by(described, lambda each: [fact(each)] if fact(each) else [])
    return {answer: _named(described, tables, facts) for answer, tables in facts.items()}


def _uses(described: Sequence[TableMethods]) -> Iterator[_MethodUse]:
    """In the order of the tables, and with what several share before what one adds."""
    methods = _tables_by(described, lambda each: each.methods)
    seen: set[int] = set()
    for tables in sorted(set(methods.values()), key=lambda each: (each[0], -len(each), each)):
        own = tuple(method for method in methods if methods[method] == tables)
        named = _named(described, tables, methods)
        yield _MethodUse(named, len(tables) > 1, own, also=seen.issuperset(tables))
        seen.update(tables)


def _named(
    described: Sequence[TableMethods], tables: _Indices, among: Mapping[T, _Indices]
) -> Text:
    """`Table 1` or `Tables 1, 2 and 5`, or nothing where no table differs from these."""
    concerned = {i for i, each in enumerate(described) if each.methods}.union(*among.values())
    if concerned <= set(tables):
        return Text()
    noun = "Tables" if len(tables) > 1 else "Table"
    return Text.marked(f"{noun} ", "unbroken") + series(described[i].reference for i in tables)


def _citation(entries: Sequence[str]) -> Text:
    keys = ",".join(_KEY_PREFIX + _KEY.findall(entry)[0] for entry in entries)
    return Text.marked(f" ({'; '.join(map(_author_year, entries))})", "citation", keys)


def _author_year(entry: str) -> str:
    fields = dict(re.findall(r"(\w+) = \{(.*)\},?$", entry, re.MULTILINE))
    names = [name.partition(",")[0] for name in fields["author"].split(" and ")]
    authors = " and ".join(names) if len(names) < 3 else f"{names[0]} et al."
    if "\\" in authors:
        # Slow to import, and needed only for an accent.
        from pylatexenc.latex2text import LatexNodes2Text

        authors = LatexNodes2Text().latex_to_text(authors)
    return f"{authors} {fields['year']}"
