"""Statistics: arrays in, Estimates out. A function's module is loaded when it is first used."""

from __future__ import annotations

from importlib import import_module
from typing import Any

_PUBLIC: dict[str, tuple[str, ...]] = {
    "aggregate": ("aggregate_scores",),
    "anova": ("one_way_anova", "repeated_measures_anova"),
    "association": ("cramers_v", "fisher_exact_p", "pearson_r", "r_squared"),
    "bootstrap": ("bootstrap_interval",),
    "metrics": ("delong", "paired_delong"),
    "crossed": (
        "clustered_mean",
        "totals_difference",
        "totals_mean",
        "two_term",
        "two_term_difference",
    ),
    "effects": (
        "Summary",
        "cliffs_delta",
        "cohens_d",
        "cohens_dz",
        "glass_delta",
        "hedges_g",
        "odds_ratio",
        "paired_odds_ratio",
        "relative_lift",
        "risk_ratio",
        "superiority",
    ),
    "exact_tests": ("exact_mcnemar", "paired_permutation", "two_sample_permutation"),
    "means": ("mean_t", "paired_t", "per_term_t", "student_t", "tost", "welch_t"),
    "meta": ("meta_analysis",),
    "multiplicity": ("adjust_p",),
    "power": (
        "mcnemar_power",
        "mcnemar_sample_size",
        "normal_sample_size",
        "proportions_power",
        "proportions_sample_size",
        "t_detectable",
        "t_power",
        "t_sample_size",
    ),
    "proportions": (
        "mcnemar_p",
        "miettinen_nurminen",
        "newcombe",
        "tango",
        "clopper_pearson",
        "wilson",
    ),
    "ranks": ("critical_difference", "friedman_test", "mann_whitney", "nemenyi_p", "signed_rank"),
    "reliability": ("alpha_if_dropped", "cronbach_alpha", "item_rest_correlations"),
}
"""Each module's public functions. `__init__.pyi` repeats them for type checkers and editors."""


_HOME = {name: module for module, names in _PUBLIC.items() for name in names}

__all__ = sorted(_HOME)


def __getattr__(name: str) -> Any:
    if name not in _HOME:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOME[name]}"), name)


def __dir__() -> list[str]:
    return __all__
