"""What each rule does: `stage(job, root, *drafts)` writes the job's outputs to the drafts.

Imports are most of what a small job costs, so each stage loads its own.
"""

from __future__ import annotations

import json
from pathlib import Path
from typing import TYPE_CHECKING

from truedigits.codec import from_data, load_results, save_results, to_json
from truedigits.pipeline.files import Digests, write_archive
from truedigits.pipeline.job import Job

if TYPE_CHECKING:
    from truedigits.config.study import Study
    from truedigits.config.table import TableSpec


def read(job: Job, root: Path, rows: Path) -> None:
    """One shard of a large source → its rows, not yet validated."""
    from truedigits.config.source import Request
    from truedigits.readers.sheet import RawFile
    from truedigits.scores.load import read_shard

    files = from_data(tuple[RawFile, ...], job.settings["files"])
    read_shard(Request.model_validate(job.settings["request"]), files, root, rows)


def validate(job: Job, root: Path, scores: Path, digests: Path) -> None:
    """A source's raw files, or its shards → Scores, and the digests of what was read."""
    from truedigits.config.source import Request
    from truedigits.readers.patterns import find_files
    from truedigits.readers.sheet import RawFile
    from truedigits.scores.load import load_source, validate_shards

    request = Request.model_validate(job.settings["request"])
    hashed = job.digests
    if "files" in job.settings:
        files = from_data(tuple[RawFile, ...], job.settings["files"])
        if request.source.expand:
            # Only now that they exist can it be told which other files their reader opens.
            files = find_files(request, root)
            names = (name for file in files for name in (file.path, *file.companions))
            hashed = {**hashed, **Digests(root).of_all(names)}
        load_source(request, files, root).save(scores)
    else:
        validate_shards(request, [root / shard for shard in job.inputs], root).save(scores)
    digests.write_text(json.dumps(hashed), encoding="utf-8")


def analyze(job: Job, root: Path, findings: Path) -> None:
    """Scores → one table's Findings."""
    from truedigits.pipeline.analysis import analyze
    from truedigits.scores.join import join
    from truedigits.scores.scores import Scores

    scores = join([Scores.load(root / source) for source in job.inputs])
    save_results(analyze(scores, job.name, *_table_of(job)), findings)


def round(job: Job, root: Path, rounded: Path) -> None:
    """Findings → their digits."""
    from truedigits.model.findings import Findings
    from truedigits.precision.findings import round_findings

    findings = load_results(Findings, root / job.inputs[0])
    save_results(round_findings(findings, **job.settings), rounded)


def render(job: Job, root: Path, presented: Path) -> None:
    """Digits → one table's files, sentences and result JSON."""
    from truedigits.formats.templates import compiled_in
    from truedigits.layout.view import View
    from truedigits.model.rounded import RoundedFindings
    from truedigits.pipeline.result import present_with_result

    view = View(job.name, *_table_of(job), load_results(RoundedFindings, root / job.inputs[0]))
    with compiled_in(root / job.compiled_templates):
        save_results(present_with_result(view, root), presented)


def draw(job: Job, root: Path, archive: Path) -> None:
    """Findings → one table's figures, as PDF for the paper and SVG for the report."""
    from truedigits import kinds
    from truedigits.formats.figures.canvas import as_pdf, as_svg, no_type_below
    from truedigits.formats.venues import page_of
    from truedigits.model.findings import Findings
    from truedigits.model.rounded import RoundedFindings

    spec, study = _table_of(job)
    findings = load_results(Findings, root / job.inputs[0])
    rounded = load_results(RoundedFindings, root / job.inputs[1])
    with no_type_below(page_of(study.venue).least_type):
        figures = kinds.part(spec.kind, "figures").figures(findings, rounded, spec, study)
    drawn = {}
    for name, figure in figures.items():
        drawn[f"{name}.pdf"] = as_pdf(figure)
        drawn[f"{name}.svg"] = as_svg(figure).encode()
    write_archive(archive, drawn)


def render_paper(job: Job, root: Path, archive: Path) -> None:
    """Every table → all that is published, once the claims and the standard's rules hold."""
    from truedigits.formats.templates import compiled_in
    from truedigits.pipeline.paper import paper

    with compiled_in(root / job.compiled_templates):
        write_archive(archive, paper(job, root))


def publish(job: Job, root: Path, receipt: Path) -> None:
    """The finished files → the output folder, and a record of what is now there."""
    from truedigits.pipeline.publishing import publish_paper

    receipt.write_text(to_json(publish_paper(job, root)), encoding="utf-8")


def _table_of(job: Job) -> tuple[TableSpec, Study]:
    """The config that a table's job carries, as models again."""
    from truedigits import kinds
    from truedigits.config.study import Study

    table = job.settings["table"]
    spec = kinds.part(table["kind"], "spec").Spec.model_validate(table)
    return spec, Study.model_validate(job.settings["study"])
