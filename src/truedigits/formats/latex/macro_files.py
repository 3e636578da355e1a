"""The macro file, and the parts into which its keys move when TeX could not hold them all.

The rendered file is split, rather than its template, so a user's own template scales too. An index
takes the place of the definitions, and `latex/macro-index.tex.j2` has the TeX that follows it.

A part has the stamp, its digest, and then two lines for each run of sorted keys with one stem: the
run's last key, and `{stem} {ending} {text} {ending} {text} ...` with tabs between them.
"""

from __future__ import annotations

import re
from collections.abc import Container, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from hashlib import sha256
from itertools import accumulate, groupby
from math import ceil
from pathlib import Path
from typing import TYPE_CHECKING

from truedigits.formats import MACRO_FILE, MACRO_PART_SUFFIX

if TYPE_CHECKING:
    from truedigits.formats.templates import Templates

# Two thirds of what pdflatex has left once LaTeX is loaded: 5.8 million characters for names, and
# 4.4 million words for tokens. The number of names never runs out before these.
_POOL = 3_900_000
_MEMORY = 2_900_000
_NAME_PREFIX = "truedigits:"

# A citation reads through one part, so parts are small, but Overleaf limits the number of files.
_PART_SIZE = 250_000
_MAX_PARTS = 64

_DEFINITION = re.compile(r"^[ \t]*\\truedigitsdefine\{([^{}\n]*)\}\{(.*)\}[ \t%\r]*$\n?", re.M)
_COMMAND = re.compile(r"^[^%\n]*\\truedigits(?![A-Za-z@])", re.M)
_INDEX = re.compile(r"^\\ExplSyntaxOn % The index.*?^\\truedigitsindex\{(.*?)^\}", re.M | re.S)
_PART_NAME = re.compile(r"^ *\{([\w.]+)\}", re.M)
_FIELD = re.compile(r":[^:\]]*$")
_CONTROL_SEQUENCE = re.compile(r"\\(?:[A-Za-z]+|.)")
_GROUPING = re.compile(r"\\.|([{}%])")


@dataclass(frozen=True)
class _MacroPart:
    name: str
    last_key: str
    digest: str
    """The index repeats it, so that a part left over from another build prints no old number."""
    lines: str


def split_if_large(content: str, keys: Container[str], templates: Templates) -> dict[str, str]:
    """The files for the rendered macro file `content`, by their names. Only `keys` may move."""
    if len(content.encode()) <= min(_POOL, _MEMORY):
        return {MACRO_FILE: content}
    texts: dict[str, str] = {}
    kept, position = [], 0
    for found in _DEFINITION.finditer(content):
        if found[1] in keys and _is_whole(found[2]):
            texts[found[1]] = found[2]
            kept.append(content[position : found.start()])
            position = found.end()
    if _fits(texts) or not _can_load(head := kept[0]):
        return {MACRO_FILE: content}
    parts = list(_parts(texts))
    index = templates.render("latex/macro-index.tex.j2", parts=parts, n_keys=f"{len(texts):,}")
    files = {MACRO_FILE: "".join([head, index, *kept[1:], content[position:]])}
    return files | {part.name: f"{part.digest}\n{part.lines}" for part in parts}


def read_macros(folder: Path) -> dict[str, str]:
    """The LaTeX of each key that was published in `folder`."""
    content = _read(folder / MACRO_FILE)
    texts = dict(_DEFINITION.findall(content))
    for name in _PART_NAME.findall("".join(_INDEX.findall(content))):
        for line in _read(folder / name).split("\n")[3::2]:
            stem, *rest = line[1:-1].split("}\t{")
            texts.update(zip((stem + ending for ending in rest[::2]), rest[1::2], strict=False))
    return texts


def without_keys(content: str) -> str:
    """A macro file with blank lines for its definitions or its index."""
    content = _DEFINITION.sub(lambda found: "\n" if _is_whole(found[2]) else found[0], content)
    return _INDEX.sub(lambda found: "\n" * found[0].count("\n"), content)


def _read(path: Path) -> str:
    with suppress(OSError):
        return path.read_text(encoding="utf-8", errors="ignore")
    return ""


def _is_whole(text: str) -> bool:
    """Whether it is one argument. A user's template may put more on a line, or less."""
    marks = "".join(_GROUPING.findall(text))
    while "{}" in marks:
        marks = marks.replace("{}", "")
    return not marks


def _fits(texts: Mapping[str, str]) -> bool:
    pool = sum(len(_NAME_PREFIX) + len(key.encode()) for key in texts)
    # A macro takes a word for each token, and two more.
    memory = (len(_CONTROL_SEQUENCE.sub("x", text)) + 2 for text in texts.values())
    return pool <= _POOL and sum(memory) <= _MEMORY


def _can_load(head: str) -> bool:
    """Whether what stands above the definitions still has the names that the index hooks into."""
    return bool(_COMMAND.search(head)) and _NAME_PREFIX in head


def _parts(texts: Mapping[str, str]) -> Iterator[_MacroPart]:
    runs = list(_runs(texts))
    ends = list(accumulate(len(lines) for _, lines in runs))
    size = max(_PART_SIZE, ceil(ends[-1] / _MAX_PARTS))
    by_part = groupby(zip(ends, runs, strict=True), key=lambda each: (each[0] - 1) // size)
    for number, (_, members) in enumerate(by_part, 1):
        own = [run for _, run in members]
        lines = "".join(lines for _, lines in own)
        name = f"{Path(MACRO_FILE).stem}.{number}{MACRO_PART_SUFFIX}"
        yield _MacroPart(name, own[-1][0], sha256(lines.encode()).hexdigest()[:16], lines)


def _runs(texts: Mapping[str, str]) -> Iterator[tuple[str, str]]:
    """Each run's last key and its two lines. Naming a stem once halves the size of the parts."""
    for stem, members in groupby(sorted(texts), key=lambda key: _FIELD.sub("", key)):
        keys, groups = list(members), [stem]
        for key in keys:
            groups += [key.removeprefix(stem), texts[key].replace("\t", " ")]
        line = "}\t{".join(groups)
        yield keys[-1], f"{keys[-1]}\n{{{line}}}\n"
