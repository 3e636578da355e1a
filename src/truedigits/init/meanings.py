"""The metrics that can be told from a field's name."""

from __future__ import annotations

import re
from dataclasses import dataclass
from functools import cache
from typing import Literal

from truedigits.init.words import FILLER, in_settings, split_of, split_rank
from truedigits.vocabulary import sounds_lower_is_better, words


@dataclass(frozen=True)
class Meaning:
    name: str
    label: str
    pattern: str
    """Matches a run of a name's words, joined by `_`."""
    scale: Literal["share", "percent", "plain"]
    """`share`: a share of items. `percent`: another score from 0 to 1, printed as a percentage."""

    @property
    def higher_is_better(self) -> bool:
        return not sounds_lower_is_better(self.name)


# A task's headline metric is the first of these that it has.
MEANINGS = (
    Meaning("accuracy", "accuracy", r"(top_?1_)?(acc|accuracy)(_top_?1)?|acc_?1|top_?1", "share"),
    Meaning("exact_match", "exact match", r"exact_match|exact|em", "share"),
    Meaning("accuracy", "accuracy", r"correct|correctness", "share"),
    Meaning("success", "success rate", r"(success|solved|resolved|passed)(_rate)?", "share"),
    Meaning("pass_at_1", "pass@1", r"pass_(at_)?1", "percent"),
    Meaning("win_rate", "win rate", r"win_?rate", "percent"),
    Meaning("f1", "F1", r"f_?1|fscore|f_measure", "percent"),
    Meaning("mcc", "MCC", r"mcc|matthews(_correlation|_corrcoef)?", "plain"),
    Meaning("spearman", "Spearman's ρ", r"spearmanr?", "plain"),
    Meaning("pearson", "Pearson's r", r"pearsonr?", "plain"),
    Meaning("auc", "AUC", r"(roc_)?auc(_roc)?|auroc", "plain"),
    Meaning("bleu", "BLEU", r"(sacre)?bleu", "plain"),
    Meaning("rouge_l", "ROUGE-L", r"rouge_?l", "plain"),
    Meaning("rouge_1", "ROUGE-1", r"rouge_?1", "plain"),
    Meaning("rouge_2", "ROUGE-2", r"rouge_?2", "plain"),
    Meaning("chrf", "chrF", r"chr_?f", "plain"),
    Meaning("ndcg", "nDCG", r"n_?dcg", "plain"),
    Meaning("map", "MAP", r"m_?ap", "plain"),
    Meaning("mrr", "MRR", r"mrr|recip_rank", "plain"),
    Meaning("miou", "mIoU", r"m_?io_?u|mean_iou", "percent"),
    Meaning("iou", "IoU", r"io_?u", "percent"),
    Meaning("dice", "Dice", r"dice", "percent"),
    Meaning("psnr", "PSNR", r"psnr", "plain"),
    Meaning("ssim", "SSIM", r"ssim", "plain"),
    Meaning("fid", "FID", r"fid", "plain"),
    Meaning("wer", "WER", r"wer", "plain"),
    Meaning("cer", "CER", r"cer", "plain"),
    Meaning("rmse", "RMSE", r"rmse|root_mean_squared_error", "plain"),
    Meaning("mae", "MAE", r"mae|mean_absolute_error", "plain"),
    Meaning("mse", "MSE", r"mse|mean_squared_error", "plain"),
    Meaning("r2", "R²", r"r2|r_squared", "plain"),
    Meaning("perplexity", "perplexity", r"ppl|perplexity", "plain"),
    Meaning("error", "error", r"error(_rate)?|err", "plain"),
    Meaning("return", "return", r"returns?", "plain"),
    Meaning("reward", "reward", r"rewards?|(ep_)?rew", "plain"),
    Meaning("precision", "precision", r"precision", "percent"),
    Meaning("recall", "recall", r"recall", "percent"),
    Meaning("loss", "loss", r"loss", "plain"),
    Meaning("nll", "NLL", r"nll", "plain"),
    Meaning("score", "score", r"scores?|ys", "plain"),
)

_PATTERNS = {m: re.compile(rf"(?<![^_])(?:{m.pattern})(?![^_])") for m in MEANINGS}
_ANY = re.compile(rf"(?<![^_])(?:{'|'.join(m.pattern for m in MEANINGS)})(?![^_])")
_NOT_SCORES = re.compile(
    r"std|stdev|stddev|stderr|sd|se|sem|var|variance|ci|ci95|lower|upper|min|max|time|runtime"
    r"|seconds?|secs?|ms|duration|elapsed|latency|throughput|flops?|flos|memory|mem|n|num|count"
    r"|total|size|support|threshold|weights?|coef|scale|lr|grad|id|idx|index|steps?|iter\w*|seed"
    r"|tokens|length|len|timestamp|parameters|delta|diff|gap|drop|gain|rank|patience"
    r"|version|created|status|metadata|doc|tags"
)
_NEUTRAL = FILLER | {"mean", "avg", "average", "overall", "epoch", "neg", "negative", "pct"}


@dataclass(frozen=True)
class Reading:
    """What a field's name says."""

    meaning: Meaning | None
    split: str | None
    extra: tuple[str, ...]
    """The words that neither name the metric nor the split: `norm` in `acc_norm`."""

    @property
    def rank(self) -> tuple[bool, int, int]:
        """The lower, the likelier that a paper reports it."""
        place = MEANINGS.index(self.meaning) if self.meaning else len(MEANINGS)
        return self.meaning is None, split_rank(self.split), place


@cache
def read_name(field: str) -> Reading | None:
    """None for a field that is no score: a timing, a count, a spread or a setting."""
    if in_settings(field):
        return None
    joined = re.sub(r"seed_?(\d+)", r"\1", "_".join(words(field)))
    named = _PATTERNS.items() if _ANY.search(joined) else ()
    found = [(meaning, match) for meaning, pattern in named if (match := pattern.search(joined))]
    # `accuracy_error` and `reward_loss` are named by their last word, `f1_score` is not.
    found.sort(key=lambda pair: (pair[0].name == "score", -pair[1].end(), pair[1].start()))
    meaning, match = found[0] if found else (None, None)
    rest = (joined[: match.start()] + joined[match.end() :] if match else joined).split("_")
    if any(_NOT_SCORES.fullmatch(word) for word in rest):
        return None
    extra = tuple(word for word in rest if word and word not in _NEUTRAL and not split_of(word))
    return Reading(meaning, split_of(field), extra)
