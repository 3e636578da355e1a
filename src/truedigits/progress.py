"""A line now and then from work that takes long. Only a job, which logs at INFO, shows them."""

from __future__ import annotations

import logging
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from time import monotonic
from typing import TypeVar

T = TypeVar("T")

LOGGER = logging.getLogger("truedigits.progress")

_SECONDS_APART = 5.0


@contextmanager
def shown(job: str) -> Iterator[None]:
    """Within it, progress goes to the standard error stream, under the job's name."""
    handler = logging.StreamHandler()
    handler.setFormatter(logging.Formatter(f"progress: {job}: %(message)s"))
    LOGGER.addHandler(handler)
    LOGGER.setLevel(logging.INFO)
    try:
        yield
    finally:
        LOGGER.removeHandler(handler)


class Progress:
    def __init__(self, total: int, what: str) -> None:
        self._total, self._what, self._said = total, what, monotonic()

    def reached(self, done: int) -> None:
        if monotonic() - self._said >= _SECONDS_APART:
            self._said = monotonic()
            LOGGER.info(f"{done:,} of {self._total:,} {self._what}")


def counted(work: Sequence[T], what: str) -> Iterator[T]:
    progress = Progress(len(work), what)
    for done, each in enumerate(work, 1):
        yield each
        progress.reached(done)
