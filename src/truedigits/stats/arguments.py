"""Checks of the single numbers that a caller passes. This module loads no numpy."""

from __future__ import annotations

import math


def probability(value: float, name: str) -> float:
    """A level, an alpha or a power."""
    if not 0 < value < 1:
        raise ValueError(f"{name} must lie between 0 and 1, but is {value}")
    return value


def finite(value: float, name: str) -> float:
    if not math.isfinite(value):
        raise ValueError(f"{name} must be a finite number, but is {value}")
    return float(value)


def whole(value: float, name: str, *, least: int = 0) -> int:
    if finite(value, name) < least or value != int(value):
        raise ValueError(f"{name} must be a whole number from {least} up, but is {value}")
    return int(value)


def successes(k: int, n: int) -> tuple[int, int]:
    """k of n, as whole numbers."""
    k, n = whole(k, "a count of successes"), whole(n, "a count of trials", least=1)
    if k > n:
        raise ValueError(f"there cannot be {k} successes in {n} trials")
    return k, n


def check_counts(k: float, n: int) -> None:
    """k of n, where k need not be whole."""
    if not (n >= 1 and 0 <= k <= n):
        raise ValueError(f"expected between 0 and n successes in n >= 1 trials, not {k} in {n}")
