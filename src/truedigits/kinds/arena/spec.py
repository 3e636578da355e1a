"""The keys of an arena, and how its rows are read."""

from __future__ import annotations

from typing import Annotated, Literal, Self

from pydantic import FiniteFloat, PositiveFloat, model_validator

from truedigits.config.base import Presentation, one_or_more
from truedigits.config.source import ColumnUse, Roles, Source
from truedigits.config.study import Study
from truedigits.config.table import PlacedSpec, SomeMetrics
from truedigits.model.keys import OPPONENT, SYSTEM, TASK, Levels

RATING = "rating"
UNCLUSTERED = "bradley-terry-unclustered"
"""The method where the battles name no prompt."""

ArenaColumn = Literal["rank", "battles", "difference", "p"]


class Spec(PlacedSpec):
    """Ratings on the Elo scale, from battles of a `system` against an `opponent`. It takes no
    `compare` or `tune`, and its `rows` end with `system`. The battles of a system that is not under
    `systems` still count."""

    metrics: SomeMetrics
    """The battle's outcome: 1 where `system` won, 0 where `opponent` did, and 0.5 for a tie."""
    pairs: Literal["all"] | None = None
    """`all` tests every pair of systems, for the sentences and the JSON."""
    center: FiniteFloat = 1000
    """The mean of the ratings."""
    sesoi: PositiveFloat | None = None
    """The smallest difference that matters, in Elo points. The metric's own `sesoi`, `percent` and
    `decimals` are about win rates, and are not used."""
    show: Presentation[Annotated[tuple[ArenaColumn, ...], one_or_more(ArenaColumn)] | None] = None
    """The columns beside the rating. By default all, or only `rank` where several ratings stand
    side by side. `difference` and `p` need a `baseline`."""

    @model_validator(mode="after")
    def _systems_compete(self) -> Self:
        if self.tune or self.compare not in ((), (SYSTEM,)):
            key = "tune" if self.tune else "compare"
            raise ValueError(f"an arena rates each `system`, so it takes no `{key}`")
        if self.axes[0][-1:] != (SYSTEM,) or OPPONENT in self.placed:
            raise ValueError("an arena's `rows` end with `system`, and `opponent` has no place")
        if SYSTEM in self.where and OPPONENT not in self.where:
            raise ValueError(
                "`where` would keep a system's battles on one side only. List the systems to print "
                "under `systems`, or narrow `opponent` too"
            )
        if self.baseline is None and {"difference", "p"} & {*(self.show or ())}:
            raise ValueError("`show` has `difference` or `p`, which need a `baseline`")
        return self

    @property
    def roles(self) -> Roles:
        roles = super().roles
        factors, compared = (*roles.factors, OPPONENT), (SYSTEM, OPPONENT)
        return roles.model_copy(update={"factors": factors, "compared": compared, "optional": ()})

    def reading(self, source: Source) -> Source:
        """A pair may meet on a prompt any number of times. A system is the same on both sides."""
        source = super().reading(source)
        exclude = dict(source.exclude)
        if SYSTEM in exclude:
            exclude[OPPONENT] = (*exclude.get(OPPONENT, ()), *exclude[SYSTEM])
        rows = source.rows if source.rows == "aligned-items" else "samples"
        names = {**source.recode.get(OPPONENT, {}), **source.recode.get(SYSTEM, {})}
        recode = source.recode | dict.fromkeys((SYSTEM, OPPONENT) if names else (), names)
        return source.model_copy(update={"rows": rows, "exclude": exclude, "recode": recode})

    def column_uses(self, study: Study) -> tuple[ColumnUse, ...]:
        """Each pair has prompts of its own."""
        uses = super().column_uses(study)
        return tuple(use.model_copy(update={"separate": True}) for use in uses)

    def shows(self, levels: Levels) -> bool:
        """The battles of a system that is not printed still count."""
        return super().shows(levels.only(TASK))
