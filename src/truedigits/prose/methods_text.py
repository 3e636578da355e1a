"""The paragraph that says how every error bar was made, and the works that it cites."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import TypeVar

from truedigits.config.study import Rules
from truedigits.config.table import TableSpec
from truedigits.formats.templates import Templates
from truedigits.layout.labels import percentage, series
from truedigits.layout.view import View
from truedigits.model.findings import Result
from truedigits.model.table import Table
from truedigits.model.text import Span, Text
from truedigits.prose.methods import Method
from truedigits.prose.notes import sample_sizes, split
from truedigits.prose.references import HOLM, article
from truedigits.prose.sentences import ADJUSTMENTS, adjustment, leading_effect


@dataclass(frozen=True, kw_only=True)
class Procedure:
    reference: Text
    """What follows the word `Table` where the paper refers to it."""
    style: str | None
    """That of its error bars, if it has any."""
    sources: Text
    """What varies in them."""
    runs: Text
    methods: tuple[Method, ...]
    compares: bool
    adjusts: bool
    tests_bold: bool


def procedure(view: View[TableSpec], table: Table) -> Procedure:
    scores: list[Result] = [each.entry for each in view.results.estimates]
    results = scores + [each.comparison for each in view.results.comparisons]
    cells = [cell for row in table.rows for cell in row.cells if cell.number]
    printed = {cell.key for cell in cells if not cell.part}
    uncertain = [result for result in results if result.estimate.ci and result.key in printed]
    designs = filter(None, split(uncertain, lambda result: result.estimate.varies))
    styles = {cell.style for cell in cells if cell.key in view.entries and not cell.part}
    style = view.results.style if view.results.style in styles else "interval"
    if style == "sd" and not any(cell.number and cell.number.sd for cell in cells):
        style = "bare"
    return Procedure(
        reference=_reference(view),
        style=style if uncertain else None,
        sources=view.say("methods-sources", designs=list(designs)),
        runs=view.say("methods-runs", **sample_sizes(view, scores or results)),
        methods=tuple(dict.fromkeys(map(view.method, (*table.methods, *_of_effects(view, table))))),
        compares=view.family > 0,
        adjusts=adjustment(view) is not None,
        tests_bold=bool(uncertain) and any(cell.bold for cell in cells),
    )


def _reference(view: View[TableSpec]) -> Text:
    """A bare tabular has no label of ours, but its author may have said which they gave it."""
    name = f"“{view.name}”"
    labelled = view.spec.label or view.spec.environment != "tabular"
    return Text.marked(name, rf"\ref{{{view.label}}}") if labelled else Text.of(name)


def _of_effects(view: View[TableSpec], table: Table) -> list[str]:
    """The methods of the effect sizes in the table."""
    printed = {(cell.key, cell.part) for row in table.rows for cell in row.cells}
    methods = (
        each.comparison.effects[name].estimate.method
        for key, each in view.comparisons.items()
        if (name := leading_effect(each)) and (key, name) in printed
    )
    return [method for method in methods if view.method(method).assumes]


_ADJUSTMENT_REFERENCES = {
    "holm": HOLM,
    "bh": article(
        "benjamini1995",
        "Benjamini, Yoav and Hochberg, Yosef",
        "Controlling the False Discovery Rate: A Practical and Powerful Approach to Multiple "
        "Testing",
        "Journal of the Royal Statistical Society, Series B",
        "1995 57 289-300",
    ),
    "by": article(
        "benjamini2001",
        "Benjamini, Yoav and Yekutieli, Daniel",
        "The Control of the False Discovery Rate in Multiple Testing under Dependency",
        "The Annals of Statistics",
        "2001 29 1165-1188",
    ),
}

# So that no key repeats one in the paper's own bibliography.
_KEY_PREFIX = "truedigits:"
_KEY = re.compile(r"(?<=\{)[^,]+")

_NEW_PARAGRAPH = Text((Span("\n\n", "\n\n", "<br><br>"),))

T = TypeVar("T", bound=Hashable)
_Tables = tuple[int, ...]
"""Places in the paper's list of tables."""


@dataclass(frozen=True)
class _Use:
    """The methods that exactly these tables use."""

    named: Text
    plural: bool
    methods: tuple[Method, ...]
    also: bool
    """Whether the paragraph has already named other methods of theirs."""

    @property
    def assumes(self) -> list[str]:
        return list(dict.fromkeys(clause for method in self.methods for clause in method.assumes))


def methods_paragraph(
    procedures: Sequence[Procedure], rules: Rules, templates: Templates
) -> tuple[Text, list[str]]:
    """The paragraph, and its BibTeX entries."""
    cited: dict[str, None] = {}

    def cite(*entries: str | None) -> Text:
        known = [entry for entry in entries if entry]
        cited.update(dict.fromkeys(known))
        return _citation(known) if known else Text()

    uses = list(_uses(procedures))
    assumed = Counter(clause for use in uses for clause in use.assumes)
    adjusts = any(each.adjusts for each in procedures)
    tests_bold = any(each.tests_bold for each in procedures)
    text = templates.say(
        "methods",
        level=percentage(rules.level),
        alpha=f"{rules.alpha:g}",
        styles=_statements(procedures, lambda each: each.style),
        sources=_statements(procedures, lambda each: each.sources),
        runs=_statements(procedures, lambda each: each.runs),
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
        compares=any(each.compares for each in procedures),
        adjustment=ADJUSTMENTS.get(rules.multiplicity) if adjusts else None,
        adjustment_citation=cite(
            _ADJUSTMENT_REFERENCES.get(rules.multiplicity) if adjusts else None
        ),
        tests_bold=tests_bold,
        holm_citation=cite(HOLM if tests_bold else None),
    )
    return text, [_KEY.sub(lambda key: _KEY_PREFIX + key[0], entry, count=1) for entry in cited]


def _tables_by(
    procedures: Sequence[Procedure], facts: Callable[[Procedure], Iterable[T]]
) -> dict[T, _Tables]:
    """Each fact once, with the tables that it holds for."""
    tables: dict[T, _Tables] = {}
    for i, each in enumerate(procedures):
        for fact in facts(each):
            tables[fact] = (*tables.get(fact, ()), i)
    return tables


def _statements(procedures: Sequence[Procedure], fact: Callable[[Procedure], T]) -> dict[T, Text]:
    """Each answer to one question, with the names of its tables."""
    facts = _tables_by(procedures, lambda each: [fact(each)] if fact(each) else [])
    return {said: _named(procedures, tables, facts) for said, tables in facts.items()}


def _uses(procedures: Sequence[Procedure]) -> Iterator[_Use]:
    """In the order of the tables, and with what several share before what one adds."""
    methods = _tables_by(procedures, lambda each: each.methods)
    seen: set[int] = set()
    for tables in sorted(set(methods.values()), key=lambda each: (each[0], -len(each), each)):
        own = tuple(method for method in methods if methods[method] == tables)
        named = _named(procedures, tables, methods)
        yield _Use(named, len(tables) > 1, own, also=seen.issuperset(tables))
        seen.update(tables)


def _named(procedures: Sequence[Procedure], tables: _Tables, among: Mapping[T, _Tables]) -> Text:
    """`Table 1` or `Tables 1, 2 and 5`, or nothing where no table differs from these."""
    concerned = {i for i, each in enumerate(procedures) if each.methods}.union(*among.values())
    if concerned <= set(tables):
        return Text()
    noun = "Tables" if len(tables) > 1 else "Table"
    return Text.marked(f"{noun} ", f"{noun}~") + series(procedures[i].reference for i in tables)


def _citation(entries: Sequence[str]) -> Text:
    keys = ",".join(_KEY_PREFIX + _KEY.findall(entry)[0] for entry in entries)
    return Text.marked(f" ({'; '.join(map(_author_year, entries))})", rf"~\cite{{{keys}}}")


def _author_year(entry: str) -> str:
    from pylatexenc.latex2text import LatexNodes2Text

    fields = dict(re.findall(r"(\w+) = \{(.*)\},?$", entry, re.MULTILINE))
    names = [name.partition(",")[0] for name in fields["author"].split(" and ")]
    authors = " and ".join(names) if len(names) < 3 else f"{names[0]} et al."
    return f"{LatexNodes2Text().latex_to_text(authors)} {fields['year']}"
