"""Writes that never leave half a file, and digests of files that are remembered between builds."""

from __future__ import annotations

import hashlib
import json
import os
import time
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from zipfile import ZipFile, ZipInfo

from truedigits.errors import listing, refusal

# A second write within one tick of the file system's clock would leave the same timestamps.
_SETTLED_NS = 2_000_000_000


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A path to write to, which takes the place of `path` only if the block ends well."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.{os.getpid()}.draft")
    try:
        yield draft
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def write_if_changed(path: Path, text: str) -> bool:
    content = text.encode()
    if read_or_none(path) == content:
        return False
    with replacing(path) as draft:
        draft.write_bytes(content)
    return True


def read_or_none(path: Path) -> bytes | None:
    try:
        return path.read_bytes()
    except (FileNotFoundError, NotADirectoryError):
        return None


def read_record(path: Path) -> dict[str, Any]:
    """One of the build's own JSON records. A lost or damaged one only means more work."""
    try:
        record = json.loads(read_or_none(path) or "{}")
    except ValueError:
        return {}
    return record if isinstance(record, dict) else {}


def write_archive(path: Path, members: Mapping[str, bytes]) -> None:
    """Many files as one output, whose names Snakemake need not know in advance."""
    with ZipFile(path, "w") as archive:
        for name, content in members.items():
            archive.writestr(ZipInfo(name), content)


def read_archive(path: Path) -> dict[str, bytes]:
    with ZipFile(path) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def files_under(folder: Path, above: tuple[Path, ...] = ()) -> Iterator[str]:
    """Each file's path from the folder, through links too. A link to nothing counts as a file."""
    if (real := folder.resolve()) not in above:
        with os.scandir(folder) as found:
            entries = sorted(found, key=lambda entry: entry.name)
        for entry in entries:
            if entry.is_file() or not Path(entry).exists():
                yield entry.name
            elif entry.is_dir() and entry.name not in (".git", "__pycache__"):
                inner = files_under(Path(entry), (*above, real))
                yield from (f"{entry.name}/{each}" for each in inner)


def is_copy(content: bytes, recorded: str | None) -> bool:
    """Whether it has this digest with either kind of line ending, which git may convert."""
    plain = content.replace(b"\r\n", b"\n")
    return any(digest(each) == recorded for each in (content, plain, plain.replace(b"\n", b"\r\n")))


def digest(content: bytes | str) -> str:
    return hashlib.sha256(content.encode() if isinstance(content, str) else content).hexdigest()


def refuse_changes(changed: list[str]) -> None:
    if changed:
        remedy = "Wait until nothing writes there any more, and build again."
        raise refusal(f"{listing(changed)} changed during the build.", remedy)


class Digests:
    """Trusts a remembered digest while a file's size, inode and change time stand.

    Unlike the modification time, the change time cannot be set back by `cp -p` or `touch`.
    """

    def __init__(self, root: Path, cache: Path | None = None) -> None:
        self._root, self._cache = root, cache
        self._known = read_record(cache) if cache else {}
        self._used: dict[str, list[int | str]] = {}

    def of(self, name: str) -> str | None:
        """None where there is no such file."""
        path = self._root / name
        try:
            status = path.stat()
            state = [status.st_size, status.st_ino, status.st_mtime_ns, status.st_ctime_ns]
            known = self._known.get(name)
            # On Windows, the change time is that of the file's creation.
            if known and known[1:] == state and os.name != "nt":
                self._used[name] = known
                return str(known[0])
            settled = time.time_ns() - status.st_ctime_ns > _SETTLED_NS
            with path.open("rb") as file:
                found = hashlib.file_digest(file, "sha256").hexdigest()
        except (FileNotFoundError, NotADirectoryError):
            return None
        except OSError as error:
            raise refusal(f"cannot be read: {error.strerror}.", file=name) from None
        if settled:
            self._used[name] = [found, *state]
        return found

    def of_all(self, names: Iterable[str]) -> dict[str, str | None]:
        return {name: self.of(name) for name in names}

    def of_code(self, references: Iterable[str | None]) -> dict[str, str | None]:
        """Of the files that `file.py:function` references name, and those that they import."""
        # Imported here, since it loads the config, which publishing does not need.
        from truedigits.readers.user_code import code_files

        named = (each for each in references if each and ":" in each)
        return self.of_all(name for each in named for name in code_files(each, self._root))

    def changed(self, expected: dict[str, str | None]) -> list[str]:
        return [name for name, value in expected.items() if self.of(name) != value]

    def changed_beyond_line_ends(self, expected: dict[str, str | None]) -> list[str]:
        contents = ((name, read_or_none(self._root / name)) for name in self.changed(expected))
        return [name for name, own in contents if own is None or not is_copy(own, expected[name])]

    def save(self) -> None:
        if self._cache:
            write_if_changed(self._cache, json.dumps(self._used, sort_keys=True))
