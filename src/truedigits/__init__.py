"""Raw machine-learning results to the tables and sentences of a paper.

The public names are those in `__all__`, `truedigits.stats` and `truedigits.workflow`.
"""

from __future__ import annotations

from importlib import import_module
from typing import TYPE_CHECKING

from truedigits.errors import InputError, InputWarning

if TYPE_CHECKING:
    from truedigits.api import Table, compare, estimate, table

__version__ = "0.2.0"
__all__ = ["InputError", "InputWarning", "Table", "compare", "estimate", "table"]


def __getattr__(name: str) -> object:
    # Every job imports this package, and most of them must not pay for pandas.
    if name in __all__:
        return getattr(import_module("truedigits.api"), name)
    if name == "stats":
        return import_module("truedigits.stats")
    raise AttributeError(f"module 'truedigits' has no attribute {name!r}")
