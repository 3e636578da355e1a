"""A folder's config, loaded and checked."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from truedigits import kinds
from truedigits.bundled_files import bundled
from truedigits.config.checks import cross_check
from truedigits.config.document import Document, KeyPath, read_document
from truedigits.config.paper import Config
from truedigits.config.parse import parse
from truedigits.config.source import Request
from truedigits.config.standard import Requirements, Resolved, resolve, with_templates
from truedigits.config.study import Rules, Study
from truedigits.config.table import TableSpec
from truedigits.config.versions import version_of
from truedigits.errors import InputError, Problem, refusal, suggestion
from truedigits.pipeline.lock import Overrides
from truedigits.pipeline.overrides import layered
from truedigits.pipeline.requests import plan_requests

# The first name leaves config.yaml to a user's own workflow.
CONFIG_FILES = ("config/truedigits.yaml", "config/config.yaml")
_MISPLACED = ("config/config.yml", "truedigits.yaml", "config.yaml", "config.yml")


@dataclass(frozen=True)
class Project:
    root: Path
    document: Document
    config: Config
    standard: Resolved
    study: Study
    tables: dict[str, TableSpec]
    requests: dict[str, Request]
    """One for each way in which a table reads a source."""
    reads: dict[str, tuple[str, ...]]
    """The names of each table's requests."""
    overrides: Overrides = field(default_factory=Overrides)

    @property
    def output(self) -> Path:
        return self.root / self.config.output


def has_config(folder: Path) -> bool:
    return any((folder / name).is_file() for name in CONFIG_FILES)


def config_file(root: Path) -> str:
    for name in CONFIG_FILES:
        if (root / name).is_file():
            return name
    remedy = "Go to your project's root, or start one with `truedigits init RESULTS_FOLDER`."
    if any(map(has_config, root.absolute().parents)):
        remedy = "There is one further up. Run the command in the folder that holds `config/`."
    elif strays := [name for name in _MISPLACED if (root / name).is_file()]:
        remedy = f"If `{strays[0]}` is meant, move it there. If not, run `truedigits init`."
    raise refusal(f"there is no {CONFIG_FILES[-1]} in this folder.", remedy)


def load_project(root: Path, overrides: Overrides | None = None) -> Project:
    if overrides is None or overrides == Overrides():
        name = config_file(root)
        return project_of(read_document(root / name, name), root)
    has_base = not overrides.files or has_config(root)
    document = layered(config_file(root) if has_base else None, overrides, root)
    return replace(project_of(document, root), overrides=overrides)


def project_of(document: Document, root: Path) -> Project:
    version_of(document)
    config, standard, tables = _parse_all(document, root)
    standard = _with_paper(standard, config, tables, document, root)
    study = _study(config, standard)
    problems = [*cross_check(config, tables, study, document), *_locks(config, standard, document)]
    if problems:
        raise InputError(*problems)
    requests, reads = plan_requests(config, tables, study)
    return Project(root, document, config, standard, study, tables, requests, reads)


def parse_table(data: Mapping[str, Any], document: Document, at: KeyPath = ()) -> TableSpec:
    kind = data.get("kind")
    if kind not in kinds.KINDS:
        message = "this table has no `kind`." if kind is None else f"there is no kind `{kind}`."
        remedy = suggestion(str(kind or ""), kinds.KINDS)
        raise InputError(document.problem((*at, "kind"), message, remedy))
    model: type[TableSpec] = kinds.part(kind, "spec").Spec
    return parse(model, data, document, at)


def _parse_all(document: Document, root: Path) -> tuple[Config, Resolved, dict[str, TableSpec]]:
    """Parse each part even if another fails, so that one run shows every mistake."""
    problems: list[Problem] = []
    try:
        stated = {key: value for key, value in document.data.items() if value is not None}
        config = parse(Config, stated, document)
    except InputError as error:
        problems += error.problems
    try:
        standard = resolve(document, root)
    except InputError as error:
        problems += error.problems
    tables, declared = {}, document.data.get("tables")
    for name, data in declared.items() if isinstance(declared, dict) else ():
        try:
            if isinstance(data, dict):
                tables[name] = parse_table(data, document, ("tables", name))
        except InputError as error:
            problems += error.problems
    if problems:
        raise InputError(*problems)
    return config, standard, tables


def _with_paper(
    standard: Resolved,
    config: Config,
    tables: Mapping[str, TableSpec],
    document: Document,
    root: Path,
) -> Resolved:
    """The standard, under whatever the paper sets for itself."""
    own = {key: value for key, value in config.stated().items() if key in ("metrics", "tasks")}
    standard = standard.overlaid(own, document, ())
    folder = root / (config.templates or "templates")
    if config.templates or _overrides_templates(folder):
        standard = with_templates(standard, folder, document, ("templates",))
    broken = (
        override
        for key, own, at in _own_options(config, tables)
        if own != getattr(standard.standard, key)
        for override in standard.breaks(key, document, at)
    )
    return replace(standard, overrides=(*standard.overrides, *dict.fromkeys(broken)))


def _own_options(
    config: Config, tables: Mapping[str, TableSpec]
) -> Iterator[tuple[str, object, KeyPath]]:
    """Each value that a table or a metric gives to an option of the standard, and where."""
    for name, table in tables.items():
        for key, own in table.options.items():
            stated = key if getattr(table, key) is not None else "second_best"
            # A kind's own default, such as an ANOVA's `style`, is no choice of the author's.
            if stated in table.model_fields_set:
                yield key, own, ("tables", name, stated)
        for style in table.column_styles.values():
            yield "style", style, ("tables", name, "styles")
        fixed = table.decimals
        for own in fixed.values() if isinstance(fixed, dict) else {fixed} - {None}:
            yield "decimals", own, ("tables", name, "decimals")
    for name, metric in config.metrics.items():
        if metric.decimals is not None and not metric.exact:
            yield "decimals", metric.decimals, ("metrics", name, "decimals")


def _overrides_templates(folder: Path) -> bool:
    shipped = bundled("templates")
    if not folder.is_dir() or folder.resolve() == shipped:
        return False
    names = (path.relative_to(shipped) for path in shipped.rglob("*") if path.is_file())
    # A link to nothing counts, so that it is reported.
    paths = {folder / part for name in names for part in (name, *name.parents[:-1])}
    return any(path.is_file() or (path.is_symlink() and not path.exists()) for path in paths)


def _study(config: Config, resolved: Resolved) -> Study:
    standard = resolved.standard
    return Study(
        rules=Rules(**{name: getattr(standard, name) for name in Rules.model_fields}),
        metrics=standard.metrics,
        tasks=standard.tasks,
        systems=config.systems,
        factors=config.factors,
        venue=config.venue,
        formats=config.formats,
        templates=tuple(str(folder) for folder in resolved.templates),
    )


def _locks(config: Config, standard: Resolved, document: Document) -> Iterable[Problem]:
    waivable = [*Requirements.model_fields, *standard.locked]
    for override in standard.overrides:
        waivable.append(override.key)
        if override.key not in config.waive and override.lock not in config.waive:
            yield override.problem
    for name in config.waive:
        if name not in waivable:
            message = f"`waive` names `{name}`, which is neither a requirement nor locked."
            yield document.problem(("waive", name), message, suggestion(name, waivable))
