"""What the usual names of fields, rows and metrics mean.

A build decides some warnings and refusals by these names. Changing a sure or likely name of a key,
a summary's name, or a name for which lower is better can therefore break an existing config.
Names that are only possible are used just by the guesses of `init`, `compare` and `audit`.
"""

from __future__ import annotations

import re
from enum import IntEnum
from functools import cache, lru_cache

# --- Keys ----------------------------------------------------------------------------------------


class Doubt(IntEnum):
    """How sure it is that a field of some name holds a key: the count of its question marks."""

    SURE = 0
    LIKELY = 1
    POSSIBLE = 2


# Each key's other names. The question marks after a name give its Doubt.
_KEY_NAMES = {
    "system": "model method algorithm algo? agent? approach?? classifier? estimator?? "
    "architecture?? arch?? variant?? policy?? learner?? solver??",
    "task": "dataset benchmark env?? environment?? game?? corpus?? suite??",
    "seed": "random_seed?? random_state?? rng_seed??",
    "run": "trial?? fold?? resample?? rep?? repeat?? repetition?? replicate?? replication?? "
    "attempt?? version??",
    "item": "doc example question instance problem query?? qid?? image?? utterance?? uid?? guid?? "
    "id?? idx?? index??",
    "sample": "generation?? completion?? rollout?? episode??",
    "step": "global_step timestep?? total_step?? total_timestep?? env_step?? num_step?? frame?? "
    "epoch iteration iter?? checkpoint ckpt?? xs??",
    "split": "partition?? phase?? stage?? mode??",
    "metric": "measure??",
}


def other_names(key: str, doubt: Doubt = Doubt.SURE) -> tuple[str, ...]:
    """What else people call a key, leaving out names that are more doubtful than `doubt`."""
    return tuple(name.rstrip("?") for name in _KEY_NAMES[key].split() if name.count("?") <= doubt)


def is_like(pattern: str, name: str) -> bool:
    """Whether a name's last words match a pattern such as `LIKE_FOLD`."""
    return bool(re.fullmatch(rf"(?:.*[_.])?{pattern}:?", name))


def _either(*names: str) -> str:
    return f"(?:{'|'.join(names)})"


# These are for names in lower case, with `_` between their words.
LIKE_SYSTEM = frozenset({*other_names("system", Doubt.LIKELY), "model_name"})
"""Columns that forbid reading a frame without `system` as one system's scores."""
LIKE_FACTOR = frozenset({*other_names("system"), "model_name", *other_names("task"), "split"})
"""Fields over whose values scores are seldom meant to be pooled."""
LIKE_HYPERPARAMETER = frozenset(
    {"lr", "learning_rate", "batch_size", "weight_decay", "dropout", "optimizer", "model_size"}
    | {"shots", "n_shots", "num_shots", "num_fewshot", "system"}
)
"""More such fields, which only a config that refuses pooling looks for."""
_NUMBER = r"(?:[_ -]?(?:id|idx|index|no|num|number|name))?"
LIKE_FOLD = rf"(?:k?folds?|cv|splits?|resamples?){_NUMBER}"
"""Fields that number the splits of a data set."""
LIKE_PART = re.compile(r"(?:train(?:ing)?|val(?:id(?:ation)?)?|dev|test|eval|holdout)(?:_?set)?")
"""The parts of one split."""
LIKE_TEMPLATE = rf"(?:templates?|wording|paraphrase|prompt[_ -](?:variant|version|format)){_NUMBER}"
LIKE_STEP = frozenset({"step", *other_names("step")})
LIKE_ITEM_ID = re.compile(
    rf"({_either('item', *other_names('item'), 'task', 'prompt', 'user')}_?)?id"
)
_LABELS = (*other_names("system"), "approach", *other_names("task"), "data_set", "run")
LABEL_HEADING = re.compile(rf"|{_either(*_LABELS, 'name', 'id')}s?(_name)?")
"""What may head a column of row labels, which includes nothing at all."""

_KEYS_BY_NAME = {
    name: key for key in _KEY_NAMES for name in (key, *other_names(key, Doubt.POSSIBLE))
}
_ID_WORDS = {"id", "idx", "index", "no", "num", "number"}
_WORD = re.compile(r"[A-Z]?[a-z]+[0-9]*|[A-Z]+[0-9]*(?![a-z])|[0-9]+|[^\W_]+")


@cache
def words(name: str) -> tuple[str, ...]:
    """`valAcc`, `val/acc` and `Val acc.` are all `("val", "acc")`."""
    return tuple(word.casefold() for word in _WORD.findall(name))


def snake_case(name: str) -> str:
    """`valAcc` and `Val acc.` are both `val_acc`."""
    return "_".join(words(name))


@cache
def key_of(name: str) -> str | None:
    """The key that a field or folder of this name may hold: `system` for `modelName`."""
    parts = list(words(re.split("[./]", name)[-1]))
    numbered = len(parts) > 1 and parts[-1] in _ID_WORDS
    if numbered or (len(parts) > 1 and parts[-1] == "name"):
        parts.pop()
    stem = "_".join(parts)
    if numbered and stem == "task":  # In code and agent benchmarks a `task_id` is one problem.
        return "item"
    return _KEYS_BY_NAME.get(stem) or _KEYS_BY_NAME.get(stem.removesuffix("s"))


def names_subtasks(name: str) -> bool:
    """Whether a field's values are sets of test cases. A `task_id` is one problem."""
    parts = [word for word in words(name.rpartition(".")[2]) if word != "name"]
    sets = r"(sub_?)?(task|set|ject|category|domain|topic)s?|dataset|benchmark|lang(uage)?|split"
    return bool(re.fullmatch(sets, "_".join(parts)))


LEVEL_ORDERS = (
    ("train", "training", "dev", "val", "valid", "validation", "test", "total"),
    ("tiny", "mini", "small", "base", "medium", "large", "xl", "xxl", "huge"),
    ("easy", "low", "medium", "hard", "high"),
)
"""Levels that people put in this order, and not in that of the alphabet."""


# --- Rows and columns that sum up the others -----------------------------------------------------

_STATISTIC = (
    r"(mean|average|avg|ave|median|min|max|minimum|maximum|sum|total|grand total|overall|all"
    r"|summary|count|range|sd|se|sem|std|stdev|stddev|stderr|var|variance|σ|μ|(95 ?% ?)?ci(95)?"
    r"|(standard|std|st)\W*_?(dev|deviation|err|error)|25%|50%|75%"
    r"|mittelwert|durchschnitt|standardabweichung|summe|gesamt|moyenne|écart.type|media|promedio)"
)
SUMMARY = re.compile(
    rf"\W*{_STATISTIC}([\W_]+{_STATISTIC})*(\s+(of|over|across)\s.*|\s*\(.*\))?\W*", re.IGNORECASE
)
"""Matches the whole of a name such as `Mean`, `Std. dev.` or `Average of 5 runs`."""
SUMMARY_OF_TASKS = re.compile("mean|average|avg|median|std|deviation", re.IGNORECASE)
"""Found in the summaries that no task is named after, as some are after `sum`, `max` or `sd`."""
CENTRE = frozenset(
    {"mean", "average", "avg", "ave", "overall", "total", "all", "sum", "summary", "aggregate"}
    | {"aggregated", "combined", "macro", "micro", "weighted", "grand", "global"}
    | {"mittelwert", "durchschnitt", "summe", "gesamt", "moyenne", "promedio"}
)
"""Words in the name of what may be the mean or the sum of others. The scores must bear it out."""
SUMMARY_OF_SEEDS = re.compile(
    r"(?!.*-\d+$)(.*[\W_])?(mean|average|avg|median|std|stdev|sd|sem|stderr)([\W_]|$)",
    re.IGNORECASE,
)
"""Matches the start of `acc_std` or `Mean of 5`, but not a tracker's run `mean-lake-12`."""


@lru_cache(maxsize=2**14)
def is_summary(name: str) -> bool:
    return bool(SUMMARY.fullmatch(name))


# --- Directions of metrics -----------------------------------------------------------------------
# Each pattern matches one whole word, in lower case.

HIGHER_IS_BETTER = r"acc|accuracy|f1|bleu|rouge\w*|auc|auroc|m?iou|ndcg|mrr|psnr|ssim|pass"
LOWER_IS_BETTER = (
    r"errors?|err|loss|nll|ppl|perplexity|r?mse|mae|fid|lpips|wer|cer|ece|brier|regret|latency"
)
"""Sure even in a caption, unlike `time` or `distance`."""
_LOWER_IN_A_NAME = re.compile(
    rf"{LOWER_IS_BETTER}|(?!gloss)\w*loss(es)?|\w*perplexity|bp[bcd]|[te]er|[nw]?rmsl?e|nm[sa]e"
    r"|s?mape|mase|crps|kid|fpr|fnr|runtime|time|seconds|cost|distance|divergence|kl|toxicity"
)
_LETTERS = re.compile(r"[A-Z]+(?![a-z])|[A-Za-z][a-z]*")


def sounds_lower_is_better(name: str) -> bool:
    """Whether a word of a metric's name, as in `val_loss` or `top1Error`, names a cost."""
    return any(_LOWER_IN_A_NAME.fullmatch(word.lower()) for word in _LETTERS.findall(name))


# --- Metrics that count items --------------------------------------------------------------------

_NO_COUNT = re.compile(
    r"m?f[0-9]*|\w*auc|au\w*c|m?ap|\w*bleu|rouge\w*|chrf\w*|meteor|n?dcg|mrr|m?iou|dice|jaccard"
    r"|prec(ision)?|rec(all)?|p|r|[tf][pn]r|sens\w*|spec\w*|mcc|kappa|corr(elation)?|r2|ece|[wcte]er"
    r"|pearson\w*|spearman\w*|ssim|bal(anced)?|macro|weighted|mean|avg|average|tokens?|pixel|win"
    r"|\w*score|sim(ilarity)?|pass|hits?"
)


def may_count_items(*names: str) -> bool:
    """Whether a proportion with these names may be correct items divided by all items."""
    parts = (word.lower() for name in names for word in _LETTERS.findall(name))
    return not any(map(_NO_COUNT.fullmatch, parts))


def counts_items(*names: str) -> bool:
    """Whether one of a proportion's names, such as `acc`, says that it counts correct items."""
    said = {word for name in names for word in words(name)} & {"acc", "accuracy", "em", "exact"}
    return bool(said) and may_count_items(*names)


# --- Parts of a data set -------------------------------------------------------------------------

# Where a name mentions several, as `train/val_acc` does, the first of these counts.
_SPLITS = {
    "test": {"test", "testing", "predict", "heldout", "holdout"},
    "validation": {"val", "valid", "validation", "dev"},
    "training": {"train", "training"},
    "evaluation": {"eval", "evaluation"},
}


@cache
def split_of(name: str) -> str | None:
    """The part of the data that a name mentions: `validation` for `dev_acc`."""
    return next((split for split, own in _SPLITS.items() if own.intersection(words(name))), None)


def part_of(*names: str) -> str | None:
    """The first sure `split_of` these names. `eval` may mean either validation or test data."""
    return next((own for own in map(split_of, names) if own not in (None, "evaluation")), None)


# --- Metrics of a whole corpus -------------------------------------------------------------------

_CORPUS_METRICS = {
    "BLEU": r"(sacre|sp)?bleu",
    "chrF": r"chr ?f(pp)?",
    "WER": r"wer|word error rate",
    "CER": r"cer|char(acter)? error rate",
}
_OF_ONE_ITEM = re.compile(r"\b(sent|sentence|segment|utterance|self|code)\b")


def is_unbounded_rate(name: str) -> bool:
    """Whether it is an error rate that can pass 100%, since a system may insert any amount."""
    rates = {"wer", "cer", "ter", "der", "mape", "smape"}
    return corpus_metric(name) in ("WER", "CER") or not rates.isdisjoint(words(name))


def corpus_metric(name: str) -> str | None:
    """The corpus-level metric that a name such as `test_bleu4` claims, unlike `sentence_bleu`."""
    text = " ".join(words(name))
    found = (each for each, own in _CORPUS_METRICS.items() if re.search(rf"\b({own})\d*\b", text))
    return None if _OF_ONE_ITEM.search(text) else next(found, None)
