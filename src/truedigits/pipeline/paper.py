"""What is made once for the whole paper: the report, the lock, and the claims' verdicts."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from pathlib import Path

from truedigits import kinds
from truedigits.codec import from_data, load, load_results, to_json
from truedigits.errors import InputError, Problem, count, refusal
from truedigits.formats.report import (
    Report,
    ReportedClaim,
    ReportedRule,
    ReportedTable,
    render_report,
)
from truedigits.formats.templates import Templates
from truedigits.model.rounded import RoundedFindings
from truedigits.model.text import with_codes_shown
from truedigits.pipeline.claims import judge_claims, stated_claims
from truedigits.pipeline.files import (
    Digests,
    digest,
    files_under,
    read_archive,
    read_record,
    refuse_changes,
)
from truedigits.pipeline.job import Job, Stage
from truedigits.pipeline.lock import LOCK_FILE, Lock, Overrides, versions
from truedigits.pipeline.present import Presented, paper_files, refresh_regions
from truedigits.pipeline.project import Project, load_project
from truedigits.pipeline.publishing import MANIFEST, Manifest, RefreshedFile
from truedigits.pipeline.requirements import judge_rules
from truedigits.pipeline.unused import unused
from truedigits.pipeline.usage import Usage
from truedigits.pipeline.warnings import each_kind_once, worst_first
from truedigits.prose.methods_text import methods_paragraph


def paper(job: Job, root: Path) -> dict[str, bytes]:
    """The files to publish, with the lock and the manifest among them."""

    def made_by(stage: Stage, name: str, index: int = 0) -> Path:
        return root / Job(stage, name, job.folder).outputs[index]

    project = load_project(root, from_data(Overrides, job.settings["overrides"]))
    results = {
        name: load_results(RoundedFindings, made_by("round", name)) for name in project.tables
    }
    presented = {name: load_results(Presented, made_by("render", name)) for name in project.tables}
    figures = {
        name: read_archive(made_by("draw", name)) if kinds.has_part(spec.kind, "figures") else {}
        for name, spec in project.tables.items()
    }
    claims, rules = _judged(project, results)
    described = [each.methods for each in presented.values()]
    templates = Templates(project.study.templates, root)
    report = Report(
        tables=tuple(
            _reported(name, presented[name], results[name], figures[name]) for name in results
        ),
        study=project.study,
        claims=claims,
        rules=rules,
        methods=methods_paragraph(described, project.study.rules, templates)[0],
    )
    files = _files(project, presented, figures, report)
    inputs = {
        name: value
        for source in project.requests
        for name, value in read_record(made_by("validate", source, 1)).items()
    }
    inputs |= job.settings["declared"]
    used = {
        name: value
        for record in job.settings["usages"]
        for name, value in load(Usage, root / record).inputs.items()
    }
    refuse_changes(Digests(root, root / job.folder / "digests.json").changed(used | inputs))
    files[LOCK_FILE] = _lock(job, project, inputs, used, files).text().encode()
    warnings = {name: each.warnings for name, each in presented.items()}
    manifest = Manifest(
        documents={name: _refreshed(name, root, presented) for name in project.config.refresh},
        numbers={
            key: text.plain for each in presented.values() for key, text in each.macros.items()
        },
        warnings=(*unused(project, results), *job.settings["notices"], *each_kind_once(warnings)),
        checks=tuple(_checks(claims, rules)),
    )
    return {**files, MANIFEST: to_json(manifest).encode()}


def _judged(
    project: Project, results: Mapping[str, RoundedFindings]
) -> tuple[tuple[ReportedClaim, ...], tuple[ReportedRule, ...]]:
    judged = [*judge_claims(project, results), *judge_rules(project, results)]
    if problems := [each for each in judged if isinstance(each, Problem)]:
        raise InputError(*problems)
    claims = tuple(each for each in judged if isinstance(each, ReportedClaim))
    return claims, tuple(each for each in judged if isinstance(each, ReportedRule))


def _reported(
    name: str, presented: Presented, results: RoundedFindings, figures: Mapping[str, bytes]
) -> ReportedTable:
    return ReportedTable(
        name=name,
        table=presented.table,
        results=results,
        sentences=presented.sentences,
        warnings=tuple(f"{each.message} [{each.code}]" for each in worst_first(presented.warnings)),
        macros={key: text.plain for key, text in presented.macros.items()},
        figures={
            Path(file).stem: svg.decode() for file, svg in figures.items() if file.endswith(".svg")
        },
    )


def _files(
    project: Project,
    presented: Mapping[str, Presented],
    figures: Mapping[str, Mapping[str, bytes]],
    report: Report,
) -> dict[str, bytes]:
    files: dict[str, bytes] = {}
    for name, table in presented.items():
        files |= {file: text.encode() for file, text in table.files.items()}
        files |= {
            f"{name}.{file}": pdf for file, pdf in figures[name].items() if file.endswith(".pdf")
        }
    shared = paper_files(presented, project.study, project.root)
    folders = [Path(each) for each in project.study.templates]
    shared["report.html"] = with_codes_shown(render_report(report, folders))
    return files | {file: text.encode() for file, text in shared.items()}


def _lock(
    job: Job,
    project: Project,
    inputs: dict[str, str | None],
    used: Mapping[str, str | None],
    files: Mapping[str, bytes],
) -> Lock:
    digests = Digests(project.root)
    inputs = inputs | digests.of_code(metric.function for metric in project.study.metrics.values())
    known = {(project.root / name).resolve() for name in inputs} if used else set()
    opened = {name: used[name] for name in used if (project.root / name).resolve() not in known}
    folders = project.standard.templates
    templates = {
        name: digests.of(str(folder / name))
        for folder in reversed(folders)
        for name in files_under(folder)
        if name.endswith(".j2") and (folder / name).is_file()
    }
    direct = {path.relative_to(each).as_posix() for each in folders for path in each.rglob("*.j2")}
    return Lock(
        versions=versions() | {"release": job.settings["release"]},
        claims=stated_claims(project.config),
        config=job.digests,
        overrides=None if project.overrides == Overrides() else project.overrides,
        standard=job.settings["standards"],
        templates=templates,
        inputs=inputs | opened,
        opened=sorted({*opened, *(templates.keys() - direct)}),
        outputs={name: digest(content) for name, content in files.items()},
    )


def _refreshed(name: str, root: Path, presented: Mapping[str, Presented]) -> RefreshedFile:
    try:
        content = (root / name).read_bytes()
        return RefreshedFile(refresh_regions(content.decode(), name, presented), digest(content))
    except (FileNotFoundError, IsADirectoryError):
        raise refusal("is listed in `refresh`, but there is no such file.", file=name) from None
    except UnicodeDecodeError:
        raise refusal("is not UTF-8 text.", "Save it as UTF-8.", file=name) from None


def _checks(claims: tuple[ReportedClaim, ...], rules: tuple[ReportedRule, ...]) -> Iterator[str]:
    if claims:
        yield f"The results support {count(len(claims), 'claim')}."
    for rule in rules:
        if rule.status == "waived":
            yield f"Waived `{rule.rule}`: {rule.reason}"
