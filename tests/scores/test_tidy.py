import numpy as np
import pandas as pd
import pyarrow as pa
from hypothesis import given
from hypothesis import strategies as st

from truedigits.scores.categoricals import categorical, from_names, in_natural_order
from truedigits.scores.tidy import concat_frames, sort_rows

WIDE = pd.CategoricalDtype(pd.RangeIndex(2**30))


@given(st.lists(st.tuples(*[st.integers(-1, 2**30 - 1)] * 4), min_size=1, max_size=20))
def test_rows_sort_as_tuples_of_their_codes_do_even_past_64_bits(rows):
    columns = [pd.Categorical.from_codes(codes, dtype=WIDE) for codes in zip(*rows, strict=True)]
    frame = pd.DataFrame({**dict(zip("abcd", columns, strict=True)), "row": range(len(rows))})
    assert sort_rows(frame, "abcd")["row"].tolist() == sorted(
        range(len(rows)), key=rows.__getitem__
    )


def test_natural_order_reads_numbers_and_ignores_case():
    names = ["bert", "GPT-4", "gpt2", "Mz", "Müller", "seed2", "seed10"]
    assert categorical(reversed(names)).categories.tolist() == names


def test_very_many_ids_are_ordered_by_length_first():
    def first_of(size):
        names = pa.array(["b", *(f"a{i}" for i in range(size - 1))])
        return in_natural_order(from_names(np.arange(size), names)).categories[0]

    assert (first_of(50_000), first_of(50_001)) == ("a0", "b")


@given(st.lists(st.lists(st.sampled_from(["a", "b", "c", None])), min_size=1, max_size=4))
def test_concatenation_keeps_every_rows_name(parts):
    whole = concat_frames([pd.DataFrame({"key": categorical(part)}) for part in parts])["key"]
    assert [None if pd.isna(name) else name for name in whole] == sum(parts, [])  # noqa: RUF017
    assert whole.cat.categories.is_unique
