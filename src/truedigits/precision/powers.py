"""Huge and tiny numbers, as in `2.1e15`."""

from __future__ import annotations

from dataclasses import replace
from decimal import Decimal
from typing import Any

from truedigits.model.rounded import DIGIT_FIELDS, Rounded


def exponent_of(number: Rounded) -> int | None:
    _, found, exponent = number.value.partition("e")
    return int(exponent) if found else None


def in_powers_of_ten(number: Rounded, exponent: int) -> Rounded:
    """The same digits, all of them times ten to this exponent."""

    def turned(digits: str | None) -> str | None:
        if digits is None or digits[0] in "<>":
            return digits
        x = Decimal(digits.replace(",", "")).scaleb(-exponent).normalize()
        # A limit may have gained digits, to stay clear of the null.
        decimals = max(exponent - number.unit, -int(x.as_tuple().exponent), 0)
        return f"{x:.{decimals}f}e{exponent}"

    parts: dict[str, Any] = {name: turned(getattr(number, name)) for name in DIGIT_FIELDS}
    return replace(number, **parts)
