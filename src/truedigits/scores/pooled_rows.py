"""Unused fields which show that unlike rows are pooled into one score."""

from __future__ import annotations

from collections.abc import Collection, Iterator

import pandas as pd

from truedigits import vocabulary
from truedigits.config.source import STEP, Request
from truedigits.model.findings import BuildWarning
from truedigits.readers.fields import candidates, folded
from truedigits.readers.sheet import Sheet
from truedigits.scores import mapping, tidy
from truedigits.scores.parsing import to_ids
from truedigits.scores.reshape import LongRows
from truedigits.stats.arrays import Mask


def suspect_fields(
    sheet: Sheet, fields: mapping.FieldMap, fixed: Collection[str], request: Request
) -> Iterator[str]:
    rows = request.source.rows
    for field in fields.unused:
        name = folded(field)
        if (
            name in vocabulary.LIKE_FACTOR
            or (rows == "seeds" and name in vocabulary.LIKE_STEP)
            or (rows in ("items", "aligned-items") and vocabulary.LIKE_ITEM_ID.fullmatch(name))
        ):
            yield field
    # A constant or the path outranks a column, in which several systems may stand.
    for factor in mapping.required_factors(request):
        yield from candidates(factor, sheet.fields) if factor in fixed else ()
    if rows == "seeds" and not request.source.select and STEP in fields.plain:
        yield fields.plain[STEP]


def pooled_rows(
    long: LongRows, field: str, frame: pd.DataFrame, keep: Mask, request: Request
) -> Iterator[BuildWarning]:
    roles, on_source = request.roles, f"source `{request.name}`"
    is_id = vocabulary.LIKE_ITEM_ID.fullmatch(folded(field))
    keys = [key for key in (roles.run if is_id else roles.factors) if key in frame]
    values = to_ids(long.field(field), long.sheets).codes
    table = pd.DataFrame(
        {"sheet": long.sheet, "keys": tidy.combined_codes(frame, keys), "value": values}
    )
    table = table[keep & (values >= 0)]
    if is_id and table.duplicated().any():
        yield BuildWarning(
            "pooled-rows",
            f"In {on_source} each row counts as an item, but `{field}` repeats, so N may be "
            f"too large. Map it with `columns: {{item: {field}}}`, and the repeats as "
            "`sample`, or map it as `cluster`.",
        )
    elif not is_id and table.drop_duplicates().duplicated(["sheet", "keys"]).any():
        yield BuildWarning(
            "pooled-rows",
            f"In {on_source}, rows with different values of `{field}` are pooled into one "
            "score. If they should not be, choose one with `where` or `select`, or map the "
            f"field as {' or '.join(f'`{factor}`' for factor in roles.factors)}.",
        )
