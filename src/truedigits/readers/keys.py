"""The keys that identify a row."""

KEYS = ("system", "task", "seed", "item", "sample", "cluster")
ID_KEYS = KEYS[:5]
"""No two rows may agree in all of these. Rows are sorted by them."""
RUN = KEYS[:3]
STEP = "step"
SIZE = "n_items"
"""Bound like a key, it holds the N of the total in its row."""


def where_is(system: str | None, task: str | None) -> str:
    """`ours` on `mnli`, for a message."""
    return f"`{system}`" if task is None else f"`{system}` on `{task}`"
