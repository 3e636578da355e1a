"""Making, ordering and joining the categoricals that hold ids.

A key can have millions of categories, which pandas hashes as Python strings whenever it makes,
compares or joins categoricals. The functions here work on the codes and leave the names to pyarrow.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any, cast

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from truedigits.readers.natural import natural_key
from truedigits.stats.arrays import Ints

_MAX_NATURAL = 50_000


def categorical(names: Iterable[str | None]) -> pd.Categorical:
    """With its categories in natural order."""
    every = pa.array(list(names), pa.large_string())
    return in_natural_order(from_names(np.arange(len(every)), every), always=True)


def no_ids(size: int) -> pd.Categorical:
    return _from_distinct(np.full(size, -1, np.int8), pa.array([], pa.large_string()))


def from_names(codes: Ints, names: pa.Array) -> pd.Categorical:
    """Row i has `names[codes[i]]`. Names may repeat or be null, and the code -1 is no name."""
    distinct = names.dictionary_encode()
    new = distinct.indices.fill_null(-1).to_numpy()
    return _from_distinct(_recoded(codes, new, len(distinct.dictionary)), distinct.dictionary)


def with_codes(column: pd.Categorical, codes: Ints) -> pd.Categorical:
    """Other rows with the same categories."""
    return pd.Categorical.from_codes(codes, dtype=column.dtype, validate=False)


def arrow_names(column: pd.Categorical) -> pa.Array:
    names = pa.array(column.categories.array, pa.large_string())
    return names.combine_chunks() if isinstance(names, pa.ChunkedArray) else names


def names_of(column: pd.Categorical) -> list[str]:
    """`categories.tolist()`, which would fetch them one by one."""
    names: list[str] = arrow_names(column).to_pylist()
    return names


def used(column: pd.Categorical) -> tuple[str, ...]:
    """The categories that occur, in order."""
    codes = np.unique(column.codes)
    return tuple(arrow_names(column).take(codes[codes >= 0]).to_pylist())


def in_natural_order(column: pd.Categorical, *, always: bool = False) -> pd.Categorical:
    """The order of items decides a bootstrap's draws, so it is part of the results.

    Very many names get a quicker order, unless `always`.
    """
    names = arrow_names(column)
    if always or len(names) <= _MAX_NATURAL:
        keys = [natural_key(name) for name in names.to_pylist()]
        order = np.array(sorted(range(len(keys)), key=keys.__getitem__), np.int64)
    else:
        # So many names are ids that nobody reads, and by length first is nearly natural order.
        table = pa.table({"length": pc.binary_length(names), "name": names})
        order = pc.sort_indices(table, [("length", "ascending"), ("name", "ascending")]).to_numpy()
    if (order[1:] > order[:-1]).all():
        return column
    return _from_distinct(_recoded(column.codes, np.argsort(order), len(names)), names.take(order))


def concat_ids(parts: Sequence[pd.Categorical]) -> pd.Categorical:
    """`union_categoricals`."""
    names = [arrow_names(part) for part in parts]
    distinct = pa.concat_arrays(names).dictionary_encode()
    new = np.split(distinct.indices.to_numpy(), np.cumsum([len(each) for each in names])[:-1])
    size = len(distinct.dictionary)
    codes = [_recoded(part.codes, own, size) for part, own in zip(parts, new, strict=True)]
    return _from_distinct(np.concatenate(codes), distinct.dictionary)


def from_arrow(array: pa.DictionaryArray) -> pd.Categorical:
    """`array.to_pandas()`, for a dictionary whose names are distinct."""
    return _from_distinct(array.indices.fill_null(-1).to_numpy(), array.dictionary)


def to_arrow(column: pd.Categorical) -> pa.DictionaryArray:
    codes = pa.array(column.codes, mask=column.codes < 0)
    return pa.DictionaryArray.from_arrays(codes, arrow_names(column), safe=False)


def _recoded(codes: Ints, new: Ints, n_names: int) -> Ints:
    return np.append(new, -1).astype(np.min_scalar_type(-1 - n_names))[codes]


def _from_distinct(codes: Ints, names: pa.Array) -> pd.Categorical:
    categories = pd.Index(pd.arrays.ArrowStringArray(names.cast(pa.large_string())))
    # The public constructor keeps a hash table of the names, which doubles the time and the
    # memory that 10 million ids take.
    dtype = cast(Any, pd.CategoricalDtype)._from_fastpath(categories, ordered=False)
    return pd.Categorical.from_codes(codes, dtype=dtype, validate=False)
