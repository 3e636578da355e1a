"""Timing commands, and reporting the results."""

import os
import subprocess
import sys
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryFile
from typing import TypeVar

Row = tuple[*tuple[str, ...], bool | None]
"""A table's cells, and then whether its target is met, if it has one."""


@dataclass(frozen=True, order=True)
class Cost:
    seconds: float
    megabytes: float
    """The peak resident memory of the largest process."""
    cpu_seconds: float
    """User and system time, of all its processes."""


def cost(*command: str | Path, cwd: Path | None = None, env: dict[str, str] | None = None) -> Cost:
    with TemporaryFile() as log:
        start = time.perf_counter()
        process = subprocess.Popen(command, cwd=cwd, env=env, stdout=log, stderr=log)
        _, status, usage = os.wait4(process.pid, 0)
        seconds, process.returncode = time.perf_counter() - start, os.waitstatus_to_exitcode(status)
        if process.returncode:
            log.seek(0)
            sys.exit(log.read().decode()[-3000:])
    megabytes = usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)
    return Cost(seconds, megabytes, usage.ru_utime + usage.ru_stime)


Measured = TypeVar("Measured", Cost, float)


def median(measure: Callable[[], Measured], repeats: int) -> Measured:
    return sorted(measure() for _ in range(repeats))[repeats // 2]


def report(header: list[str], rows: Iterable[Row]) -> int:
    """Print a Markdown table whose last column says if a target is met. Returns the exit code."""
    print(f"| {' | '.join(header)} | Met |\n" + "|---" * (len(header) + 1) + "|")
    missed = 0
    for *cells, met in rows:
        verdict = "" if met is None else "yes" if met else "no"
        print(f"| {' | '.join(cells)} | {verdict} |", flush=True)
        missed += verdict == "no"
    return int(missed > 0)
