"""How many items and runs stand behind a cell, and whether it is a share of those items."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from itertools import pairwise
from typing import Literal, NamedTuple

from truedigits.audit import words
from truedigits.audit.numbers import PrintedCell
from truedigits.audit.table import Lane, PrintedTable
from truedigits.audit.words import LaneRole

_TFDS = "TensorFlow Datasets catalogue, "
_INSPECT = "inspect-evals 0.28.0, "


class KnownSet(NamedTuple):
    """A well-known test set that is scored by counting right answers."""

    name: str
    split: str
    n: int
    source: str
    aliases: tuple[str, ...] = ()


KNOWN_SETS = (
    KnownSet("MNIST", "test", 10_000, _TFDS + "mnist"),
    KnownSet("CIFAR-10", "test", 10_000, _TFDS + "cifar10"),
    KnownSet("CIFAR-100", "test", 10_000, _TFDS + "cifar100"),
    KnownSet("ImageNet", "validation", 50_000, _TFDS + "imagenet2012", ("ImageNet-1k", "IN-1k")),
    KnownSet("SST-2", "validation", 872, _TFDS + "glue"),
    KnownSet("MRPC", "validation", 408, _TFDS + "glue"),
    KnownSet("QQP", "validation", 40_430, _TFDS + "glue"),
    KnownSet("MNLI", "matched validation", 9_815, _TFDS + "glue", ("MNLI-m",)),
    KnownSet("MNLI-mm", "mismatched validation", 9_832, _TFDS + "glue"),
    KnownSet("QNLI", "validation", 5_463, _TFDS + "glue"),
    KnownSet("RTE", "validation", 277, _TFDS + "glue"),
    KnownSet("MMLU", "test", 14_042, "its Hugging Face dataset card, subset all"),
    KnownSet("MMLU-Pro", "test", 12_032, _INSPECT + "mmlu_pro"),
    KnownSet("GSM8K", "test", 1_319, _INSPECT + "gsm8k"),
    KnownSet("HumanEval", "test", 164, _INSPECT + "humaneval"),
    KnownSet("HellaSwag", "validation", 10_042, _INSPECT + "hellaswag"),
    KnownSet("ARC-Easy", "test", 2_376, _INSPECT + "arc", ("ARC-e",)),
    KnownSet("ARC-Challenge", "test", 1_172, _INSPECT + "arc", ("ARC-c",)),
    KnownSet("PIQA", "validation", 1_838, _INSPECT + "piqa"),
    KnownSet("WinoGrande", "validation", 1_267, _INSPECT + "winogrande"),
    KnownSet("BoolQ", "validation", 3_270, _INSPECT + "boolq"),
    KnownSet("CommonsenseQA", "validation", 1_221, _INSPECT + "commonsense_qa", ("CSQA",)),
    KnownSet("GPQA Diamond", "only", 198, _INSPECT + "gpqa", ("GPQA-D",)),
    KnownSet("SWE-bench Verified", "test", 500, _INSPECT + "swe_bench"),
    KnownSet("AIME 2024", "only", 30, _INSPECT + "aime2024", ("AIME24",)),
    KnownSet("AIME 2025", "only", 30, _INSPECT + "aime2025", ("AIME25",)),
)
_KNOWN_BY_NAME = {
    words.simplified(name): known for known in KNOWN_SETS for name in (known.name, *known.aliases)
}

_COUNT = (
    r"(?<![\w.,–×-])(?<!\d [×x] )(\d{1,3}(?:,\d{3}){1,3}|\d{1,9})"
    r"(?![.,]?\d|\ ?[%kKMB]\b|\ ?(?:[–×x]|to)\ ?\d)"
)
_SPELLED = "one two three four five six seven eight nine ten".split()  # noqa: SIM905
RUNS = re.compile(
    rf"(?<![\w.,–-])(?<!to )(\d{{1,4}}|{'|'.join(_SPELLED)}|single)[ -]"
    r"(?:(?:random|different|independent|training|paired|distinct) )*"
    r"(?:seed|run|trial|repetition)s?\b",
    re.IGNORECASE,
)
_ITEM_NOUN = (
    r"(?:(?!train)[A-Za-z-]+ ){0,2}?(?:items?|examples|questions|problems|samples|instances|images"
    r"|records|prompts|cases|sentences|documents)\b(?! (?:per|each|for train))"
)
ITEMS = re.compile(rf"{_COUNT}[ -]{_ITEM_NOUN}")
_TESTED_ON = re.compile(
    r"(?:\b(?i:on|across)(?: the| all)? |\b(?:over|of) (?=\S+ (?:items|questions|problems))"
    rf"|(?=\S+ (?:test|eval|held|val|dev))){_COUNT} (?!px|pixel|calib|support|label){_ITEM_NOUN}"
)
"""A statement of N, unlike `a buffer of 200 samples` or `on 384×384 images`."""
_N_EQUALS = re.compile(
    rf"(?<![^\W_])[Nn](?:_?\ ?test)?\ ?=\ ?{_COUNT}"
    rf"(?! (?!and\b|for\b|on\b|with\b|each\b|per\b|{_ITEM_NOUN})[a-z])"
)
_N_IS_A_SETTING = re.compile(r"[-@]N\b|\bN-|training[- ](?:set size|samples|examples)")
_TRAINING = re.compile(r"(?:train\w*|tun\w+|calibrat\w+|label\w+)(?: \w+){0,2} $", re.IGNORECASE)
_ANOTHER_SET = re.compile(
    r"\b(?:\S*train\w* (?:on|with)|tiny|mini|fashion|permuted|sequential|from) \S+|\S+ pre-?train",
    re.IGNORECASE,
)
"""A caption that names a test set in these ways is not scored on it."""
_REPEATED = re.compile(r"averag|\bmean\b|\bavg@|samples? per|per item|folds?\b|\bseeds\b", re.I)
_NOT_THE_NAME = re.compile(
    rf"{words.SHARE.pattern}|\(.*?\)|\b\d+[- ]shot\b|\b(?:test|val|validation|dev|norm)\b", re.I
)
_HAS_A_UNIT = re.compile(r"\((?:m?s|sec|min|h|[KMG]B?|dB|[cm]?m|\$|1[-–]\d+)\)")
_ONE_OF_SEVERAL = re.compile(
    rf"{words.SHARE.pattern}(?: \(%\))?(?:,| and) (?!with|over|on)|and {words.SHARE.pattern}", re.I
)
_MAY_BE_A_COUNT = re.compile(r"correct|(?:re)?solved|success", re.IGNORECASE)
_SMALLEST_TEST_SET = 20


@dataclass(frozen=True)
class GivenSizes:
    """What the command line says."""

    n: int | None = None
    n_by_name: dict[str, int] = field(default_factory=dict)
    seeds: int | None = None


class ItemCount(NamedTuple):
    n: int
    origin: Literal["given", "table", "caption"] | KnownSet
    named: bool = False
    """It was stated for this very row or column."""

    @property
    def is_assumed(self) -> bool:
        return isinstance(self.origin, KnownSet)

    def __str__(self) -> str:
        if isinstance(self.origin, KnownSet):
            return f"N = {self.n:,} (assumed: the {self.origin.split} split of {self.origin.name})"
        where = {"given": "", "table": " (from the table)", "caption": " (from the text)"}
        return f"N = {self.n:,}{where[self.origin]}"


class Share(NamedTuple):
    """What makes a cell a share of items."""

    size: ItemCount
    whole: int
    """100 for a percentage, 1 for a fraction."""
    certain: bool
    """A name, the caption or `--n NAME=N` says that it counts items."""

    @property
    def assumption(self) -> str | None:
        """What is not stated, and how to state it."""
        if isinstance(known := self.size.origin, KnownSet):
            return f"N of {known.name} is only assumed (give --n '{known.name}={known.n}')"
        if not self.certain:
            return "some columns may be no shares of items (name those that are: --n NAME=N)"
        return None


def runs_in(text: str) -> set[int]:
    found = (match[1].lower().replace("single", "one") for match in RUNS.finditer(text))
    return {_SPELLED.index(word) + 1 if word in _SPELLED else int(word) for word in found} - {0}


def whole_number(digits: str) -> int:
    return int(digits.replace(",", ""))


class TableSizes:
    """The items and runs behind each cell of one table."""

    def __init__(self, table: PrintedTable, given: GivenSizes) -> None:
        self.table, self.given = table, given
        self._of_lane = {lane: self._lane_size(lane) for lane in table.lanes}
        # In a few rows only, `ImageNet` or `n = 243` more likely describes a system.
        sized = [
            row for row in table.rows if (size := self._of_lane[row]) and size.origin != "given"
        ]
        known = {size for row in sized if (size := self._of_lane[row]) and size.is_assumed}
        if len(known) < 2 and len(table.rows) > 1 and (known or 2 * len(sized) <= len(table.rows)):
            self._of_lane |= dict.fromkeys(sized)
        named = filter(None, self._of_lane.values())
        self._stated_lanes = any(size.origin in ("table", "caption") for size in named)
        self._n_is_a_setting = _N_IS_A_SETTING.search(table.caption)
        self._are_ratings = words.RATINGS.search(table.caption)
        self._n_columns = table.having(LaneRole.N)
        self._n_rows = [row for row in table.rows if row.role is LaneRole.N]
        self._largest = {
            column: max((abs(value.value) for *_, value in table.numbers(column)), default=0)
            for column in table.columns
        }

    def runs(self, row: Lane) -> int | None:
        """The seeds behind a row, where they are stated."""
        for column in self.table.having(LaneRole.SEEDS):
            if (stated := self.table.number(row, column)) and stated.value >= 1:
                return int(stated.value)
        return self.given.seeds or self._caption_runs

    def size(self, row: Lane, column: Lane) -> ItemCount | None:
        own = [size for lane in (column, row) if (size := self._of_lane[lane])]
        found = [*own, *self._in_table(row, column), *filter(None, [self._caption_size])]
        if self.given.n:
            found.append(ItemCount(self.given.n, "given"))
        if re.search(r"\btrain(?:ing)?[ _](?:acc|err|set)", column.name, re.IGNORECASE):
            found = [size for size in found if size.named and size.origin == "given"]
        if self._n_is_a_setting:
            found = [size for size in found if size.origin not in ("table", "caption")]
        return min(found, key=_precedence, default=None)

    def share(self, row: Lane, column: Lane, cell: PrintedCell) -> Share | None:
        """What makes this cell a share of N items, if anything does."""
        counts = self.counts_items(row, column)
        size = self.size(row, column)
        if counts is False or size is None or cell.value is None or cell.others or cell.unit:
            return None
        says_percent = cell.percent or "%" in column.name + row.name
        fraction = self._largest[column] <= 1 and not says_percent
        # Under `MMLU` stands its accuracy, but under `MMLU: Ω` stands something else.
        likely = size.origin == "given" or any(_known_set(lane.own_name) for lane in (row, column))
        if not (counts or likely) or not 0 <= cell.value.value <= 100:
            return None
        if fraction and cell.value.decimals < 2:
            return None
        # An `Accuracy` of 3.87 may be a rating, and a `Correct` of 31.24 a mean count.
        is_plain = self._largest[column] <= 10 or _MAY_BE_A_COUNT.fullmatch(column.own_name)
        certain = bool(counts and (says_percent or fraction or not is_plain)) or (
            size.named and size.origin == "given"
        )
        return Share(size, 1 if fraction else 100, certain)

    def counts_items(self, row: Lane, column: Lane) -> bool | None:
        """Whether the metric is an accuracy or the like. None if no name tells."""
        if column.role is not LaneRole.VALUE or row.role is not LaneRole.VALUE:
            return False
        if words.AVERAGE_ALONE.fullmatch(row.names[0]) or self._are_ratings:
            return False
        if _HAS_A_UNIT.search(column.own_name):
            return False
        for text in (column.name, row.name):
            if (counts := self._metric_in(text)) is not None:
                return counts
        return self._caption_metric

    @cached_property
    def _caption_metric(self) -> bool | None:
        """`Accuracy and speed` does not say which column is which, nor what is beside `Acc`."""
        counts = self._metric_in(self.table.caption)
        headed = any(self._metric_in(column.name) for column in self.table.columns)
        return None if counts and (headed or _ONE_OF_SEVERAL.search(self.table.caption)) else counts

    @staticmethod
    @lru_cache(maxsize=4096)
    def _metric_in(text: str) -> bool | None:
        is_other = words.NOT_SHARE.search(text) or words.RATINGS.search(text)
        return False if is_other else True if words.SHARE.search(text) else None

    @cached_property
    def _may_assume(self) -> bool:
        """False where the caption gives another N, or says that there is none to give."""
        caption = self.table.caption
        return not self._caption_counts(_TESTED_ON) and "unknown uncertainty" not in caption

    @cached_property
    def may_repeat(self) -> bool:
        """Whether the caption hints that a value is a mean over several answers or runs."""
        return bool(_REPEATED.search(self.table.caption))

    @cached_property
    def _caption_runs(self) -> int | None:
        found = runs_in(self.table.caption)
        return found.pop() if len(found) == 1 else None

    @cached_property
    def _caption_size(self) -> ItemCount | None:
        """The one N that the caption states, or else that of the one test set that it names."""
        known_columns = any(self._of_lane.values())
        # Beside well-known test sets, a bare `N = 64` more likely counts something else.
        found = self._caption_counts(_TESTED_ON) or (
            set() if known_columns else self._caption_counts(_N_EQUALS)
        )
        if found:
            alone = len(found | self._caption_counts(_N_EQUALS)) == 1 and not self._stated_lanes
            n = max(found)
            return ItemCount(n, "caption") if alone and n >= _SMALLEST_TEST_SET else None
        tokens = re.findall(r"[\w+-]+", _ANOTHER_SET.sub("", self.table.caption))
        names = (name for name in (*tokens, *map(" ".join, pairwise(tokens))) if "+" not in name)
        known = {
            _KNOWN_BY_NAME[key] for key in map(words.simplified, names) if key in _KNOWN_BY_NAME
        }
        shares = all(
            words.SHARE.search(column.name) for column in self.table.having(LaneRole.VALUE)
        )
        if len(known) != 1 or not (shares and self._may_assume):
            return None
        (only,) = known
        return ItemCount(only.n, only)

    def _caption_counts(self, pattern: re.Pattern[str]) -> set[int]:
        caption = self.table.caption
        return {
            whole_number(match[1])
            for match in pattern.finditer(caption)
            if not _TRAINING.search(caption[max(match.start(1) - 40, 0) : match.start(1)])
        }

    def _in_table(self, row: Lane, column: Lane) -> Iterator[ItemCount]:
        beside = [c for c in self._n_columns if c.block == column.block] or self._n_columns
        numbers = [self.table.number(row, each) for each in beside if len(beside) == 1]
        numbers += [self.table.number(each, column) for each in self._n_rows[:1]]
        for found in numbers:
            if found and not found.decimals and found.value >= _SMALLEST_TEST_SET:
                yield ItemCount(int(found.value), "table")

    def _lane_size(self, lane: Lane) -> ItemCount | None:
        named = [name for name in self.given.n_by_name if words.mentions(lane.name, name)]
        if named:
            return ItemCount(self.given.n_by_name[max(named, key=len)], "given", named=True)
        if (found := _N_EQUALS.search(lane.name)) and whole_number(found[1]) >= _SMALLEST_TEST_SET:
            return ItemCount(whole_number(found[1]), "table", named=True)
        for name in filter(None, map(words.without_units, lane.names)):
            task = re.escape(name)
            pattern = rf"(?<!\w){task}:? \(?[Nn] ?= ?{_COUNT}"
            pattern += rf"|{_COUNT}(?: items)? (?:\(|for |on ){task}(?![\w-])"
            if name in self.table.caption and (found := re.search(pattern, self.table.caption)):
                n = whole_number(found[1] or found[2])
                if n >= _SMALLEST_TEST_SET:
                    return ItemCount(n, "caption", named=True)
        names = lane.names if self._may_assume else ()
        known = next(filter(None, map(_known_set, names)), None)
        return known and ItemCount(known.n, known, named=True)


@lru_cache(maxsize=4096)
def _known_set(name: str) -> KnownSet | None:
    bare = words.simplified(_NOT_THE_NAME.sub("", name))
    return None if "+" in name else _KNOWN_BY_NAME.get(bare)


def _precedence(size: ItemCount) -> tuple[int, bool]:
    order = ("given", "table", "caption")
    return (order.index(size.origin) if isinstance(size.origin, str) else 3), not size.named
