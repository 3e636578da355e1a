"""The types of array that the statistics take, and the checks that make them from lists."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.signedinteger[Any]]
Mask = NDArray[np.bool_]

NOISE = 1e-12
"""A spread below this share of the values' size is rounding noise, not variation."""


def numbers(values: ArrayLike, name: str, *, least: int = 1, ndim: int = 1) -> Floats:
    """A finite array with at least `least` entries along each of its `ndim` axes."""
    shape = "a list of numbers" if ndim == 1 else "equally long rows of numbers"
    try:
        array = np.asarray(values, dtype=np.float64)
    except (TypeError, ValueError):
        raise ValueError(f"{name} must be {shape}") from None
    if array.ndim != ndim:
        raise ValueError(f"{name} must be {shape}, but has shape {array.shape}")
    if min(array.shape) < least:
        wanted = {1: f"{least} value{'s' * (least > 1)}", 2: f"{least} rows and {least} columns"}
        found = " x ".join(map(str, array.shape))
        raise ValueError(f"{name} needs at least {wanted.get(ndim, least)}, but has {found}")
    if not np.isfinite(array).all():
        raise ValueError(f"{name} holds a missing or infinite value")
    return array


def matched(x: ArrayLike, y: ArrayLike, *, least: int = 1) -> tuple[Floats, Floats]:
    """Two samples whose values belong together in pairs."""
    a, b = numbers(x, "x", least=least), numbers(y, "y", least=least)
    if len(a) != len(b):
        raise ValueError(f"x and y are paired, but have {len(a)} and {len(b)} values")
    return a, b


def two_samples(x: ArrayLike, y: ArrayLike, *, paired: bool) -> tuple[Floats, Floats]:
    """Two samples, paired or independent, that are large enough to have a variance."""
    if paired:
        return matched(x, y, least=2)
    return numbers(x, "x", least=2), numbers(y, "y", least=2)


def counts(table: ArrayLike, name: str = "table") -> Floats:
    """A table of counts, as floats, whose products cannot overflow."""
    array = numbers(table, name, least=2, ndim=2)
    if (array < 0).any() or (array != np.round(array)).any():
        raise ValueError(f"{name} must hold counts: whole numbers from 0 up")
    return array


def codes(labels: ArrayLike) -> Ints:
    """Each label's place among the distinct labels, from the smallest up."""
    return np.unique(np.asarray(labels), return_inverse=True)[1]
