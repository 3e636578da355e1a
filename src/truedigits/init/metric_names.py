"""Which metric a field holds, going by its name."""

from __future__ import annotations

import re
from dataclasses import dataclass, replace
from functools import cache
from typing import Literal

from truedigits.init.names import FILLER, in_settings, is_setting, split_rank, word_set
from truedigits.vocabulary import key_of, snake_case, sounds_lower_is_better, split_of, words


@dataclass(frozen=True)
class KnownMetric:
    """A metric that can be told from a field's name."""

    name: str
    label: str
    pattern: str
    """Matches a run of a name's words, joined by `_`."""
    scale: Literal["share", "percent", "plain"]
    """`share`: a share of items. `percent`: another score from 0 to 1, printed as a percentage."""

    @property
    def higher_is_better(self) -> bool:
        return not sounds_lower_is_better(self.name)


_FURTHER = "NMI ARI kappa PESQ STOI SI-SDR SI-SNR METEOR COMET LPIPS EER KL"

# A task's headline metric is the first of these that it has.
_METRICS = (
    KnownMetric("main_score", "main score", r"main_score", "plain"),
    KnownMetric(
        "accuracy",
        "accuracy",
        r"(top_?1_)?(accs?|accuracy|accuracies)(_top_?1)?|acc_?1|top_?1",
        "share",
    ),
    KnownMetric("exact_match", "exact match", r"exact_match|exact|em", "share"),
    KnownMetric("accuracy", "accuracy", r"correct|correctness", "share"),
    KnownMetric(
        "success", "success rate", r"(success|solved|resolved|passed|won)(_rate)?", "share"
    ),
    KnownMetric("pass_at_1", "pass@1", r"pass_(at_)?1", "percent"),
    KnownMetric("qem", "quasi-exact match", r"p?qem", "percent"),
    KnownMetric("win_rate", "win rate", r"win_?rates?", "percent"),
    KnownMetric("f1", "F1", r"f_?1|fscore|f_measure", "percent"),
    KnownMetric("mcc", "MCC", r"mcc|matthews(_correlation|_corrcoef)?", "plain"),
    KnownMetric("spearman", "Spearman's ρ", r"spearmanr?|srcc|srocc", "plain"),
    KnownMetric("pearson", "Pearson's r", r"pearsonr?|pcc|plcc", "plain"),
    KnownMetric("auc", "AUC", r"(roc_)?auc(_roc)?|auroc|roc", "plain"),
    KnownMetric("bleu", "BLEU", r"(sacre)?bleu\d?", "plain"),
    KnownMetric("rouge_l", "ROUGE-L", r"rouge_?l", "plain"),
    KnownMetric("rouge_1", "ROUGE-1", r"rouge_?1", "plain"),
    KnownMetric("rouge_2", "ROUGE-2", r"rouge_?2", "plain"),
    KnownMetric("chrf", "chrF", r"chr_?f", "plain"),
    KnownMetric("ndcg", "nDCG", r"n_?dcg\d*", "plain"),
    KnownMetric("map50_95", "mAP@[.5:.95]", r"m_?ap_?(50|0_5)_(95|0_95)", "percent"),
    KnownMetric("map50", "mAP@.5", r"m_?ap_?(50|0_5)", "percent"),
    KnownMetric("map", "MAP", r"m_?ap", "plain"),
    KnownMetric("ap", "AP", r"ap|au_?prc?|prc|pr_auc|average_precision", "plain"),
    KnownMetric(
        "hit_rate", "hit rate", r"(hits?|hr)(_rate|_ratio)?(?=_(at_)?\d)|hit_rate", "percent"
    ),
    KnownMetric("mrr", "MRR", r"mrr|recip_rank", "plain"),
    KnownMetric("miou", "mIoU", r"m_?io_?u|mean_iou", "percent"),
    KnownMetric("iou", "IoU", r"io_?u", "percent"),
    KnownMetric("dice", "Dice", r"dice|dsc", "percent"),
    KnownMetric("psnr", "PSNR", r"psnr", "plain"),
    KnownMetric("ssim", "SSIM", r"ssim", "plain"),
    KnownMetric("fid", "FID", r"fid", "plain"),
    *(
        KnownMetric(
            label.lower().replace("-", "_"), label, label.lower().replace("-", "_?"), "plain"
        )
        for label in _FURTHER.split()
    ),
    KnownMetric("wer", "WER", r"wer", "plain"),
    KnownMetric("cer", "CER", r"cer", "plain"),
    KnownMetric("mase", "MASE", r"mase", "plain"),
    KnownMetric("rmse", "RMSE", r"rmse|root_mean_squared_error", "plain"),
    KnownMetric("mse", "MSE", r"mse|mean_squared_error", "plain"),
    KnownMetric("mae", "MAE", r"mae|mean_absolute_error", "plain"),
    KnownMetric("mape", "MAPE", r"mape", "plain"),
    KnownMetric("crps", "CRPS", r"crps", "plain"),
    KnownMetric("regret", "regret", r"regret", "plain"),
    KnownMetric("r2", "R²", r"r2|r_squared", "plain"),
    KnownMetric("perplexity", "perplexity", r"ppl|perplexity", "plain"),
    KnownMetric("error", "error", r"error(_rate)?|err", "plain"),
    KnownMetric("return", "return", r"returns?|ep_r(et)?", "plain"),
    KnownMetric("reward", "reward", r"rewards?|(ep_)?rew", "plain"),
    KnownMetric("precision", "precision", r"precision", "percent"),
    KnownMetric("recall", "recall", r"recall", "percent"),
    KnownMetric("loss", "loss", r"loss(es)?", "plain"),
    KnownMetric("nll", "NLL", r"nll", "plain"),
    KnownMetric("score", "score", r"scores?|ys", "plain"),
)

_PATTERNS = {m: re.compile(rf"(?<![^_])(?:{m.pattern})(?![^_])") for m in _METRICS}
_ANY = re.compile(rf"(?<![^_])(?:{'|'.join(m.pattern for m in _METRICS)})(?![^_])")
LABEL = re.compile(
    r"(true_|gold_|actual_)?(labels?|class)|y|(.+_)?y_(true|test)|targets?|gold|(ground_)?truth|true"
    r"|actual"
)
PREDICTION = re.compile(r"(y_)?(preds?|predict(ions?|ed)?)(_labels?|_class(es)?)?|y_?hat")
ANSWER = re.compile(r"gt|reference|((gt|gold|correct|true|expected)_)?answer")
GIVEN = re.compile(r"(pred|predicted|model|extracted|parsed)_(answer|choice)|.+_pred")
PROBABILITY = re.compile(r"(y_|pred_)?(score|prob|proba|probability)")
_NOT_SCORES = re.compile(
    r"std|stdev|stddev|stderr|sd|se|sem|var|variance|ci|ci95|lower|upper|min|max|time|runtime"
    r"|seconds?|secs?|ms|duration|elapsed|wall|latency|throughput|flops?|flos|memory|mem|n|num|count"
    r"|total|size|support|threshold|weights?|coef|scale|lr|grad|id|idx|index|steps?|iter\w*|seed"
    r"|tokens|length|len|timestamp|parameters|delta|diff|gap|drop|gain|rank|patience"
    r"|version|created|status|metadata|doc|tags"
)
_USUAL_FORM = re.compile(r"(top|at)?\d*|macro|micro|weighted|balanced|best|norm|total|[a-z]")
_STEP_WORDS = word_set(
    "step steps timesteps epoch epochs iteration iterations iter round rounds history"
)
STATED_DIRECTION = re.compile(
    r"(?P<lower>↓|\b(lower|smaller)[ _](is[ _])?better)|↑|\b(higher|larger)[ _](is[ _])?better",
    re.I,
)
_QUALIFIERS = word_set("total max min step")
_NEUTRAL = FILLER | word_set(
    "mean means avg average overall global last epoch episode episodic ep neg negative pct percent "
    "rate divergence"
)


@dataclass(frozen=True)
class FieldName:
    """What a field's name says."""

    metric: KnownMetric | None
    split: str | None
    extra: tuple[str, ...]
    """The words that neither name the metric nor the split: `norm` in `acc_norm`."""

    @property
    def is_narrow(self) -> bool:
        """Whether it is about a part, as `loanword_acc` is and `macro_f1` is not."""
        return not all(map(_USUAL_FORM.fullmatch, self.extra))

    @property
    def rank(self) -> tuple[bool, int, int]:
        """The lower, the likelier that a paper reports it."""
        place = _METRICS.index(self.metric) if self.metric else len(_METRICS)
        return self.metric is None, split_rank(self.split), place


@cache
def parse_name(field: str) -> FieldName | None:
    """What a field's name says, or None for a timing, a count, a spread or a setting."""
    if in_settings(field):
        return None
    joined = re.sub(r"seed_?(\d+)", r"\1", snake_case(field))
    named = _PATTERNS.items() if _ANY.search(joined) else ()
    found = [(metric, match) for metric, pattern in named if (match := pattern.search(joined))]
    # `accuracy_error` and `reward_loss` are named by their last word, `f1_score` is not.
    found.sort(key=lambda pair: (pair[0].name == "score", -pair[1].end(), pair[1].start()))
    metric, match = found[0] if found else (None, None)
    rest = (joined[: match.start()] + joined[match.end() :] if match else joined).split("_")
    if any(_NOT_SCORES.fullmatch(word) for word in rest):
        return None
    extra = tuple(word for word in rest if word and word not in _NEUTRAL and not split_of(word))
    return FieldName(metric, split_of(field), extra)


@cache
def score_name(field: str) -> FieldName | None:
    """Like `parse_name`, but `total_reward` is a score although `total` is a count."""
    field = STATED_DIRECTION.sub("", field)
    if (parsed := parse_name(field)) is not None:
        is_plain = parsed.metric is None or parsed.metric.name == "score"
        return None if is_plain and words(field)[-1:] in (("epoch",), ("params",)) else parsed
    spare = [word for word in words(field) if word in _QUALIFIERS]
    parsed = parse_name(" ".join(word for word in words(field) if word not in _QUALIFIERS))
    if parsed and parsed.metric and spare and not in_settings(field):
        return replace(parsed, extra=(*parsed.extra, *spare))
    return None


def may_be_score(name: str) -> bool:
    """Whether a field may hold a score, going by its name alone."""
    parsed, joined = parse_name(name), snake_case(name)
    is_answer = LABEL.fullmatch(joined) or PREDICTION.fullmatch(joined)
    return bool(parsed and (parsed.metric or not (key_of(name) or is_setting(name) or is_answer)))


def metric_named(name: str) -> KnownMetric | None:
    parsed = parse_name(name)
    return parsed.metric if parsed else None


def counts_steps(name: str) -> bool:
    return not _STEP_WORDS.isdisjoint(words(name.rpartition(".")[2])) and not metric_named(name)
