"""The files that `init` writes. Nothing of the user's is overwritten."""

from __future__ import annotations

import hashlib
import os
from pathlib import Path

from truedigits.bundled_files import bundled
from truedigits.errors import refusal
from truedigits.pipeline.project import CONFIG_FILES

_CONFIG = CONFIG_FILES[-1]
_PROFILE = "profiles/default/config.yaml"
_SNAKEFILES = ("Snakefile", "snakefile", "workflow/Snakefile", "workflow/snakefile")
_SEAL = "\n# Until you edit this file, `init` with a flag may replace it. Checksum: "
_GIT_ENTRIES = {
    ".gitignore": ("/.snakemake/", "/results/.build/"),
    # The lock holds the bytes of these files, which Git must not convert on Windows.
    ".gitattributes": ("/results/paper/** -text", "/config/*.yaml text eol=lf"),
}


def sealed(config: str) -> str:
    """The config with a checksum, by which `init` later knows that it was not edited."""
    digest = hashlib.sha256(config.encode(errors="backslashreplace")).hexdigest()
    return f"{config}{_SEAL}{digest[:8]}\n"


def config_name(root: Path, *, may_replace: bool) -> str:
    """The config's path. It is the second of the usual names if another workflow has the first."""
    for name in CONFIG_FILES:
        path = root / name
        if not os.path.lexists(path) or (name == _CONFIG and _is_foreign(path, root)):
            continue
        if may_replace and _is_unedited(path):
            return name
        remedy = "Run `truedigits check` to try it, or move it away to start afresh."
        if _is_unedited(path):
            remedy = "You have not edited it, so `init` with `--yes` or another flag replaces it."
        raise refusal("there is a config already, and it stays as it is.", remedy, file=name)
    return CONFIG_FILES[0] if (root / _CONFIG).exists() else _CONFIG


def write(root: Path, name: str, config: str, raw: Path | None = None) -> str:
    """Write the config and the files around it. Returns what to tell the user."""
    (root / name).parent.mkdir(exist_ok=True)
    (root / name).write_text(config, "utf-8", "backslashreplace", newline="\n")
    lines = (bundled("workflow") / "project.smk").read_text(encoding="utf-8")
    written, advice = [name], ""
    if (snakefile := _snakefile(root)) is None:
        (root / "Snakefile").write_text(lines, encoding="utf-8")
        written += ["Snakefile", *_write_profile(root)]
    elif not _runs_us(root / snakefile):
        advice = f" {snakefile} stays as it is; to build from it, add these lines:\n\n{lines}"
    entries = _GIT_ENTRIES | {
        ".gitattributes": (*_GIT_ENTRIES[".gitattributes"], *_as_is(raw, root))
    }
    added = [file for file, own in entries.items() if _append(root / file, own)]
    also = f", and added to {' and '.join(added)}" if added else ""
    return f"Wrote {', '.join(written)}{also}.{advice}"


def _as_is(raw: Path | None, root: Path) -> list[str]:
    """The entry of `.gitattributes` that keeps the line ends of results within the project."""
    inside = Path(os.path.relpath(raw, root)).as_posix() if raw else "."
    if raw is None or not raw.is_dir() or inside == "." or inside.startswith(".."):
        return []
    escaped = "".join(c if c.isalnum() or c in "/._-" else "?" for c in inside)
    return [f"/{escaped}/** -text"]


def _append(path: Path, entries: tuple[str, ...]) -> bool:
    if os.path.lexists(path) and not path.is_file():
        return False
    old = path.read_bytes() if path.exists() else b""
    present = {line.strip().strip(b"/") for line in old.splitlines()}
    if new := [each for each in entries if each.encode().strip(b"/") not in present]:
        gap = "" if old.endswith(b"\n") or not old else "\n"
        with path.open("ab") as stream:
            stream.write("".join([gap, "# truedigits\n", *(f"{e}\n" for e in new)]).encode())
    return bool(new)


def _is_unedited(config: Path) -> bool:
    if config.is_symlink() or not config.is_file():
        return False
    text = config.read_text("utf-8", "replace")
    return sealed(text.rpartition(_SEAL)[0]) == text


def _is_foreign(config: Path, root: Path) -> bool:
    snakefile = _snakefile(root)
    if not config.is_file() or snakefile is None:
        return False
    return b"tables:" not in config.read_bytes() and not _runs_us(root / snakefile)


def _snakefile(root: Path) -> str | None:
    return next((name for name in _SNAKEFILES if (root / name).exists()), None)


def _runs_us(snakefile: Path) -> bool:
    return b"truedigits" in snakefile.read_bytes()


def _write_profile(root: Path) -> list[str]:
    """Snakemake's default for this workflow, unless the folder has one. Returns what it wrote."""
    path = root / _PROFILE
    if os.path.lexists(path.parent) or path.parent.parent.is_file():
        return []
    path.parent.mkdir(parents=True)
    path.write_bytes((bundled("workflow") / _PROFILE).read_bytes())
    return [_PROFILE]
