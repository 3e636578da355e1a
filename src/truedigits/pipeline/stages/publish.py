"""The finished files → the output folder. Its own output records what is now there."""

from __future__ import annotations

import json
from pathlib import Path

from truedigits.model.codec import from_json, to_json
from truedigits.pipeline.files import Digests, digest, read_archive, read_record, write_if_changed
from truedigits.pipeline.job import Job
from truedigits.pipeline.publishing import publish, replace_document
from truedigits.pipeline.receipt import MANIFEST, Manifest, Receipt

_FORMER_KEPT = 10


def run(job: Job, root: Path, receipt: Path) -> None:
    files, output = read_archive(root / job.inputs[0]), job.settings["output"]
    manifest = from_json(Manifest, files.pop(MANIFEST).decode())
    notes = publish(files, root, output)
    written = {f"{output}/{name}": digest(content) for name, content in files.items()}
    for name, document in manifest.documents.items():
        written[name] = digest(document.text)
        if Digests(root).of(name) != document.read_as:
            notes.append(f"{name} was edited during the build. The next build refreshes it.")
        elif written[name] != document.read_as:
            replace_document(root / name, document.text.encode())
    _remember(manifest.numbers, root / job.folder)
    done = Receipt(output, written, (*manifest.warnings, *notes), manifest.remarks)
    receipt.write_text(to_json(done), encoding="utf-8")


def _remember(numbers: dict[str, str], folder: Path) -> None:
    """What earlier builds printed lets the audit tell a stale number from an unknown one."""
    before, former = read_record(folder / "numbers.json"), read_record(folder / "former.json")
    for key, text in before.items():
        if numbers.get(key, text) != text:
            former[key] = [*former.get(key, []), text][-_FORMER_KEPT:]
    write_if_changed(folder / "former.json", json.dumps(former))
    write_if_changed(folder / "numbers.json", json.dumps(numbers))
