"""The keys of a comparison."""

from __future__ import annotations

from typing import Annotated, Literal, Self

from pydantic import model_validator

from truedigits.config.base import Presentation, one_or_more
from truedigits.config.table import ScoresSpec

ExtraColumn = Literal["scores", "effect", "p", "verdict", "mde"]


class Spec(ScoresSpec):
    """Differences between systems, each with its interval, effect size, adjusted p and verdict. It
    needs a `baseline`, `pairs: all` or `against`."""

    show: Presentation[Annotated[tuple[ExtraColumn, ...], one_or_more(ExtraColumn)]] = (
        "scores",
        "effect",
        "p",
        "verdict",
    )
    """The columns beside the difference. `mde` is the smallest difference that the study could
    detect. A column that would hold only dashes is left out."""

    @model_validator(mode="after")
    def _has_pairs(self) -> Self:
        if self.baseline is None and self.pairs is None and self.against is None:
            raise ValueError("a comparison needs `baseline: <system>` or `pairs: all`")
        return self
