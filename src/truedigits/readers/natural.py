"""The order in which people sort names."""

from __future__ import annotations

import re

_DIGITS = re.compile(r"[0-9]+")


def natural_key(name: str) -> tuple[str, str]:
    """Sorts `seed2` before `seed10` and `bert` before `GPT`, whatever the locale."""
    return _DIGITS.sub(lambda digits: digits[0].zfill(24), name.casefold()), name
