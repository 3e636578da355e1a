"""What the words of headings, labels and captions tell us."""

from __future__ import annotations

import re
from enum import Enum, auto
from functools import lru_cache
from typing import Literal

from truedigits import vocabulary

Tail = Literal["upper", "lower", "one", "both"]


def _any(pattern: str) -> re.Pattern[str]:
    """A pattern that matches only whole words. `_` and digits end a word, as a space does."""
    return re.compile(rf"(?<![^\W\d_])(?:{pattern})(?![^\W\d_])", re.IGNORECASE)


class LaneRole(Enum):
    """What a row or a column holds."""

    VALUE = auto()
    SETTING = auto()
    """A size or a cost, which averages leave out."""
    SUMMARY = auto()
    """Derived from other values in a way that is not checked."""
    AVERAGE = auto()
    DIFFERENCE = auto()
    SD = auto()
    SE = auto()
    VARIANCE = auto()
    INTERVAL = auto()
    LOW = auto()
    HIGH = auto()
    P = auto()
    EFFECT = auto()
    T = auto()
    N = auto()
    SEEDS = auto()


SCORES = (LaneRole.VALUE, LaneRole.AVERAGE)
_CI = r"(?:\d\d ?% ?)?(?:ci|conf\w*\.? int\w*\.?)(?: ?\d\d%?)?"
_WHOLE_HEADING = {
    LaneRole.SUMMARY: r"(?-i:df|F|W|U|z)|(?:\w+ )?[ηωχr]\ ?[²2]|[αρτκ]|standardi[sz]ed",
    LaneRole.P: r"(?:[\w.'-]+ )*(?:(?-i:p)|p[- ]?val\w*\.?)"
    r"(?: (?:adj\w*\.?|holm|bonf\w*|bh|vs.*))?",
    LaneRole.EFFECT: r"(?:cohen'?s? |hedges'?s? )?(?-i:[dg])(?: ?z)?|effect(?: size)?",
    LaneRole.T: r"(?:\w+ )?(?-i:t)(?:[- ]stat\w*\.?|[- ]value)?",
    LaneRole.SD: r"(?:\w+ )?(?:s\.?d\.?|std\.?(?: ?dev\w*\.?)?|stdev|standard deviation)|σ",
    LaneRole.SE: r"(?:\w+ )?(?:s\.?e\.?m?\.?|std\.? ?err\w*\.?|standard error)",
    LaneRole.VARIANCE: r"var\.?|variance",
    LaneRole.LOW: rf"{_CI} (?:lo|low|lower)|(?:low|lower) {_CI}",
    LaneRole.HIGH: rf"{_CI} (?:hi|high|upper)|(?:high|upper) {_CI}",
    LaneRole.INTERVAL: rf"(?:\w+ )?{_CI}|interval",
    LaneRole.SEEDS: r"(?:n |# ?|num\.? )?(?:seeds|runs|trials)",
    LaneRole.N: r"n|support|n ?test|"
    r"(?:n |# ?|num\.? )?(?:test )?(?:items|examples|questions|problems|samples)",
}
_HEADINGS = {role: re.compile(pattern, re.IGNORECASE) for role, pattern in _WHOLE_HEADING.items()}
_WORD_IN_HEADING = {
    LaneRole.DIFFERENCE: _any(
        r"(?-i:Δ)\w*|delta|diff(?!-\w)|difference|gains?|(?<!optimality )gap|improv\w*|impr?v?"
        r"|change|(?-i:[Dd]rop)|lift|reduction|increase|decrease"
    ),
    LaneRole.SUMMARY: _any(
        r"median|iqm|min|(?<!\w-)max|total(?! av| mean)|sum|ranks?|wins|ties|losses|ratio"
        r"|optimality|mde|detectable|power|needed|p(?:25|50|75|9[059])|percentile|quantile|q[13]"
    ),
    LaneRole.SETTING: _any(
        r"#(?! ?\d).*|params?|parameters|size|[gmt]?flops|[gm]?macs|bits?|epochs?|steps?|layers?"
        r"|year|seed|shots?|tokens?|tok|time|latency|memory|mem|speed\w*|throughput|fps|cost|usd"
        r"|lr|dim|depth|width|length|resolution|res|sparsity|ms|[gm]b|count|pixels"
    ),
    LaneRole.AVERAGE: _any(
        r"(?:avg|ave|average|mean|m[ai]cro|overall|all|aggregate|pooled)"
        r"(?!\W*(?:teacher|shift|field|flow|pool|minilm))"
    ),
}
_NAMES_A_SCORE = _any(
    r"\w+-shots?|\d+[- ]?(?:shot|bit|step|layer|epoch)s?|(?:seed|epoch|layer) ?\d+"
    r"|(?:avg|mean|rank) ?@ ?\d+|rank-\d+|m[ai]cro[- ]f1?|average precision|token (?:acc\w*|f1)"
    r"|ms[- ]\w+"
)
"""Plain scores stand under `5-shot`, `Seed 1`, `avg@8` or `MS-COCO`, whatever their words say."""
_A_LEVEL = re.compile(rf"{_WORD_IN_HEADING[LaneRole.SETTING].pattern}[ =]+\d\S*", re.IGNORECASE)
"""A setting with its level, such as `size 7B`, also heads plain scores."""
AVERAGE_ALONE = re.compile(
    r"(?:(?:macro|total|overall)[- ]?)?(?:avg|ave|average|mean)\.?(?: score| acc\w*\.?)?", re.I
)
DIFFERENCE_ALONE = re.compile(
    r"(?:(?:rel|abs)\w*\.? )?(?:Δ|delta|diff\.?|difference|gain|improvement|change)", re.I
)

SHARE = _any(
    r"acc|accuracy|accuracies|exact[- _]match|em|pass ?@ ?\d+|top[- ]?[15]|err(?:or|\.)?(?= ?\(?%)"
    r"|(?:test|classification) errors?|success|resolved|solved|correct"
    r"|(?:win|pass|solve|error) rates?"
)
NOT_SHARE = _any(
    r"f[- _]?1|f[- ]?(?:score|measure)|\w*bleu|rouge\w*|meteor|cider|chrf|comet\w*|\w*auc|auroc"
    r"|auprc|m?ap|m?iou|dice|ndcg|mrr|mcc|matthews?'?s?|pearson|spearman|corr|correlation|ppl"
    r"|perplexity|loss|nll|r?mse|mae|fid|psnr|ssim|lpips|wer|cer|ece|brier|precision|recall|reward"
    r"|returns?|elo|cola|sts-?b|balanced|macro|per-class|normali[sz]ed|relative|kappa|mc2"
    r"|(?:squared|absolute|standard|calibration|word|character) errors?|[ft][pn]r|[pn]pv"
    r"|(?-i:IS)|inception|(?:pixel|token|frame)[- ]\w*acc\w*"
)
RATINGS = _any(r"ratings?|rated|likert|mos|\w+-point scale")
_LOWER_IS_BETTER = _any(
    rf"{vocabulary.LOWER_IS_BETTER}|bp[bcd]|eer|s?mape|mase|crps|kid|fvd|fpr|runtime|time|cost"
    r"|memory|params?|parameters|[gmt]?flops|chamfer|hausdorff|epe|[af]de|ranks?(?![- ]?[\d@])"
)
_HIGHER_IS_BETTER = _any(
    rf"{vocabulary.HIGHER_IS_BETTER}|m?ap|precision|recall|dice|meteor|cider|chrf|hits?|em|top"
    r"|success|reward|speed-?up|throughput|fps|rank(?=[- ]?[\d@])"
)
OURS = _any(r"ours?|proposed")
WEIGHTED = _any(r"weight(?:ed|s)|weighs|micro|pooled")
ADJUSTED = _any(r"adj|adjusted|corrected|correction|holm|bonf\w*|fdr|bh|tukey|nemenyi|benjamini")
_SIDED = r"[- ](?:tail|sided)"
_HYPOTHESIS = rf"(?:alternative|H_? ?[1a]\b|^(?=.*one{_SIDED}).*?(?:whether|that))[^,;=(]{{0,60}}?"
_TAILS: dict[Tail, re.Pattern[str]] = {
    "upper": re.compile(rf"{_HYPOTHESIS}(?:>|greater|larger|higher)|(?:upper|right){_SIDED}", re.I),
    "lower": re.compile(rf"{_HYPOTHESIS}(?:<|less|smaller|lower)|(?:lower|left){_SIDED}", re.I),
    "one": _any(r"(?:one|1|single)[- ](?:sided|tailed)"),
    "both": _any(r"(?:two|2)[- ](?:sided|tailed)"),
}
OTHER_TEST = _any(
    r"bootstrap\w*|permutation|randomi[sz]ation|wilcoxon|mann|whitney|mcnemar|sign test|fisher"
    r"|signed[- ]rank|delong|nemenyi|tost|equivalence|non-?inferiority|credible|bayes\w*|binomial"
    r"|chi|χ|tango|wilson|hodges"
)
SAYS_SD = _any(r"s\.?d|std|stdev|standard deviations?")
SAYS_SE = _any(r"(?-i:SEM?)|s\.e|std\.? ?err\w*|standard errors?")
SAYS_CI = _any(r"(?-i:CIs?)|confidence")
_LEVEL = re.compile(r"(?<![\d.])([5-9]\d(?:\.\d)?) ?% ?(?:[\w-]+ )?(?:CI|conf)", re.IGNORECASE)


def without_units(heading: str) -> str:
    """`Avg. (%) ↑` as `Avg.`."""
    return (
        re.sub(r"\([^()]*\)|\[[^\[\]]*\]|[↑↓*†‡^]|[ _]+", " ", heading).strip().replace("  ", " ")
    )


def is_plain_average(heading: str) -> bool:
    """True of `Avg. (%)`, and false of `Overall` or `Avg. length`."""
    return bool(AVERAGE_ALONE.fullmatch(without_units(heading)))


def role_of(heading: str) -> LaneRole:
    bare = without_units(heading)
    whole = (role for role, pattern in _HEADINGS.items() if pattern.fullmatch(bare))
    rest = "" if _A_LEVEL.fullmatch(bare) else _NAMES_A_SCORE.sub("", bare)
    word = (role for role, pattern in _WORD_IN_HEADING.items() if pattern.search(rest))
    return next(whole, None) or next(word, LaneRole.VALUE)


def arrow_in(name: str) -> int | None:
    """1 for ↑, and -1 for ↓."""
    return ("↑" in name) - ("↓" in name) or None


@lru_cache(maxsize=4096)
def metric_in(name: str) -> str | None:
    """The first three letters of the metric that is named, so `Acc.` and `Accuracy` agree."""
    found = _LOWER_IS_BETTER.search(name) or _HIGHER_IS_BETTER.search(name)
    return found[0].lower()[:3] if found else None


@lru_cache(maxsize=4096)
def direction(name: str) -> int | None:
    """1 where an arrow or a metric's name says that higher is better, and -1 where lower is."""
    named = bool(_HIGHER_IS_BETTER.search(name)) - bool(_LOWER_IS_BETTER.search(name))
    # In `top-1 error`, the error decides.
    return arrow_in(name) or named or (-1 if re.search(r"(?i)top.*err", name) else None)


def stated_direction(caption: str) -> int | None:
    said = re.findall(r"(high|larg|low|small)er(?: \w+)?,? (?:is|are|the) better", caption.lower())
    signs = {1 if word in ("high", "larg") else -1 for word in said}
    return signs.pop() if len(signs) == 1 and not {"↑", "↓"} & set(caption) else None


def tail_in(text: str) -> Tail | None:
    """Which tail a test is said to use. `one` is a one-sided test of no stated direction."""
    return next((tail for tail, pattern in _TAILS.items() if pattern.search(text)), None)


def level_in(text: str) -> float:
    found = _LEVEL.search(text)
    return float(found[1]) / 100 if found else 0.95


def simplified(name: str) -> str:
    """A name without its case and punctuation: `SST-2` and `sst2` are one."""
    return re.sub(r"[\W_]+", "", name).casefold()


def mentions(text: str, name: str) -> bool:
    """Whether `name` stands in `text` as whole words, however it is hyphenated."""
    pieces = re.findall(r"[^\W\d_]+|\d+", name)
    pattern = r"[\W_]{0,3}".join(map(re.escape, pieces))
    return bool(pieces) and bool(re.search(rf"(?<![^\W_]){pattern}(?![^\W_])", text, re.I))
