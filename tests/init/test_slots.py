"""The pattern behind names that were made from known values."""

from itertools import product

from hypothesis import given
from hypothesis import strategies as st

from truedigits.init.patterns import limits_for, spelled
from truedigits.init.slots import MARK, Slot, marked, pieces_of
from truedigits.readers.patterns import Pattern

LEVELS = {
    "method": ["lora", "full_ft", "my-net", "a.b"],
    "size": ["7b", "13b", "1.5b"],
    "learning_rate": ["1e-4", "3e-4", "1e-3", "3e-3", "0.01"],
    "seed": ["0", "1", "42"],
}
GRIDS = st.fixed_dictionaries(
    {key: st.lists(st.sampled_from(own), min_size=2, unique=True) for key, own in LEVELS.items()}
)
NAMES = st.lists(st.text("ab1_-=,. ", min_size=1, max_size=8), min_size=2, max_size=8, unique=True)


@given(GRIDS, st.permutations([*LEVELS]))
def test_each_key_gets_its_values(grid, keys):
    runs = list(product(*(grid[key] for key in keys)))
    names = [",".join(map("=".join, zip(keys, run, strict=True))) for run in runs]
    slots = [piece for piece in pieces_of(names) if isinstance(piece, Slot)]
    assert [(slot.hint, slot.values) for slot in slots] == [
        *zip(keys, zip(*runs, strict=True), strict=True)
    ]


@given(NAMES)
def test_the_pattern_gives_back_every_name_and_reads_back_its_values(names):
    text, slots = marked(pieces_of(names, trim=True), "p")
    members = {
        name: {m: slot.values[i] for m, slot in slots.items()} for i, name in enumerate(names)
    }
    for name, own in members.items():
        assert MARK.sub(lambda mark, own=own: own[mark[0]], text) == name
    placeholders = {mark: f"k{i}" for i, mark in enumerate(slots)}
    if (limits := limits_for(text, placeholders, members, [], "/")) is not None:
        pattern = Pattern(spelled(text, placeholders, limits))
        for name, own in members.items():
            assert pattern.split(name, {}) == {placeholders[m]: value for m, value in own.items()}
