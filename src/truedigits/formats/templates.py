"""Jinja2 templates, from the user's folders first. A mistake in one names its file and line."""

from __future__ import annotations

import re
import traceback
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from itertools import product
from pathlib import Path
from types import CodeType
from typing import Any, ClassVar

import jinja2
from jinja2.bccache import Bucket

from truedigits.bundled_files import bundled
from truedigits.errors import InputError, refusal
from truedigits.formats import FORMATS, load
from truedigits.formats.numbers import cell_text
from truedigits.model.text import Span, Text, equation, printable, symbol
from truedigits.model.variance import axes

_REMEDY = "docs/templates.md lists the variables of each template."
_SLOT = re.compile("\0(\\d+)\0")
_ON_DISK: ContextVar[Path | None] = ContextVar("compiled templates", default=None)


@contextmanager
def compiled_in(folder: Path) -> Iterator[None]:
    """Keep compiled templates in `folder`, since compiling is a quarter of a short job.

    Jinja notices a changed template, but a change in our code or in Jinja needs another folder.
    """
    folder.mkdir(parents=True, exist_ok=True)
    token = _ON_DISK.set(folder)
    try:
        yield
    finally:
        _ON_DISK.reset(token)


class Templates:
    """The templates of every format, each in the folder of its name, and those of `sentences/`."""

    def __init__(self, folders: Sequence[str] = (), root: Path = Path()) -> None:
        for folder in folders:
            if not (root / folder).is_dir():
                raise refusal(f"the template folder `{folder}` does not exist.")
        self._root = root.resolve()
        self._folders = [*(self._root / folder for folder in folders), bundled("templates")]
        self._slots: list[Text] = []
        self._shortest: dict[str, str] = {}
        self._environment = cache(self._make_environment)

    def has(self, name: str) -> bool:
        return any((folder / name).is_file() for folder in self._folders)

    def shortest(self, name: str) -> str:
        """`short/<name>`, unless there is none, or a nearer folder has its own full wording."""
        options = product(self._folders, (f"short/{name}", name))
        found = (own for folder, own in options if (folder / f"sentences/{own}.txt.j2").is_file())
        return self._shortest.get(name) or self._shortest.setdefault(name, next(found, name))

    def render(self, name: str, /, **variables: object) -> str:
        """A `Text` prints in the format of the template's folder. Only HTML escapes a `str`."""
        try:
            return self._environment(name.partition("/")[0]).get_template(name).render(variables)
        except jinja2.TemplateSyntaxError as error:
            raise self._mistake(error.message, error.filename or name, error.lineno) from None
        except UnicodeDecodeError:
            raise refusal(f"the template `{name}` is not UTF-8.", "Save it as UTF-8.") from None
        except InputError:
            raise
        except Exception as error:
            # A template can raise anything. Only those of the user are the user's to fix.
            for frame in reversed(traceback.extract_tb(error.__traceback__)):
                if self._is_users(frame.filename):
                    raise self._mistake(str(error), frame.filename, frame.lineno) from None
            raise

    def say(self, name: str, /, **variables: object) -> Text:
        """`sentences/<name>.txt.j2` as one line of text for any format."""
        self._slots.clear()
        pieces = _SLOT.split(" ".join(self.render(f"sentences/{name}.txt.j2", **variables).split()))
        # Plain neighbours become one span, since every format then has fewer to set.
        spans, plain = list[Span](), printable(pieces[0])
        for slot, words in zip(pieces[1::2], pieces[2::2], strict=True):
            for span in self._slots[int(slot)].spans:
                if span.is_plain:
                    plain += span.plain
                else:
                    spans += (Span(plain), span) if plain else (span,)
                    plain = ""
            plain += printable(words)
        return Text((*spans, Span(plain)) if plain else tuple(spans))

    def _slot(self, text: Text) -> str:
        """A stand-in that carries marked-up text through a template's plain string."""
        if not text.spans:
            return ""
        self._slots.append(text)
        return f"\0{len(self._slots) - 1}\0"

    def _make_environment(self, folder: str) -> jinja2.Environment:
        own = load(folder) if folder in FORMATS else None
        show = own.markup if own else self._slot
        delimiters: tuple[Any, ...] = own.delimiters if own else ()
        environment = jinja2.Environment(
            *delimiters,
            autoescape=own is not None and own.autoescape,
            trim_blocks=True,
            lstrip_blocks=True,
            keep_trailing_newline=True,
            loader=jinja2.FileSystemLoader(self._folders, encoding="utf-8-sig"),
            undefined=jinja2.StrictUndefined,
            finalize=lambda value: show(value) if isinstance(value, Text) else value,
            auto_reload=False,
            bytecode_cache=_compiled(folder),
        )  # type: ignore[misc]
        environment.filters["cell"] = cell_text
        for name in FORMATS:
            environment.filters.update(load(name).filters)
        environment.globals.update(symbol=_symbol, equation=equation, axes=axes)
        return environment

    def _is_users(self, file: str) -> bool:
        return file.endswith(".j2") and any(
            Path(file).is_relative_to(folder) for folder in self._folders[:-1]
        )

    def _mistake(self, message: str | None, file: str, line: int | None) -> InputError:
        path = Path(file)
        shown = path.relative_to(self._root) if path.is_relative_to(self._root) else path
        return refusal(f"{(message or '').rstrip('.')}.", _REMEDY, file=shown.as_posix(), line=line)


class _InMemory(jinja2.BytecodeCache):
    """Each table has its own `Templates`, but a source is compiled once in a process."""

    _code: ClassVar[dict[tuple[str, str], CodeType | None]] = {}

    def load_bytecode(self, bucket: Bucket) -> None:
        bucket.code = self._code.get((bucket.key, bucket.checksum))

    def dump_bytecode(self, bucket: Bucket) -> None:
        self._code[bucket.key, bucket.checksum] = bucket.code


def _compiled(environment: str) -> jinja2.BytecodeCache:
    """A template that two formats include is compiled for each."""
    if (folder := _ON_DISK.get()) is None:
        return _InMemory()
    return jinja2.FileSystemBytecodeCache(str(folder), f"%s.{environment}")


def _symbol(plain: str, latex: str | None = None) -> Text:
    """A user's template may give the LaTeX of a symbol of its own."""
    if not latex:
        return symbol(plain)
    return Text((Span(plain, "symbol", raw=(("latex", f"${latex}$"),)),))
