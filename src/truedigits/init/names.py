"""What names say about settings, models, benchmarks and kinds of files."""

from __future__ import annotations

import re
from collections.abc import Collection
from functools import cache
from itertools import islice

from truedigits.readers.fields import dotted
from truedigits.vocabulary import LEVEL_ORDERS, key_of, snake_case, split_of, words


def word_set(text: str) -> frozenset[str]:
    return frozenset(text.split())


FILLER = word_set(
    "all metric metrics result results summary summaries final output outputs out log logs stats "
    "score scores value values data raw run runs exp experiment experiments report history "
    "progress pred preds prediction predictions samples scored per events tfevents is"
)
"""Words that tell nothing about what was measured, or on what."""

_SETTINGS = word_set(
    "lr learning batch bs dropout wd decay optimizer momentum warmup hidden layers depth width "
    "temperature temp shot shots fewshot rank alpha beta gamma lambda dim activation kernel param"
)
_QUANTITIES = word_set("size n k len length horizon ratio rate frac eps epsilon sigma noise budget")
_SETTING_GROUPS = word_set(
    "config configs cfg meta metadata params hparams hyperparameters args settings task_args "
    "model_args options"
)
_INCIDENTAL = word_set(
    "seed state path dir folder file name id time date timestamp gpu device host port output "
    "uuid hash tag tags index fold run trial url user commit created runtime duration epoch epochs "
    "step steps environment hostname notes note comment status version node job pid cuda price"
)
_TUNABLE = re.compile(
    r"(^|_)(lr|learning_rate|wd|weight_decay|dropout|batch|bs|momentum|warmup|hparams|trial)(_|$)"
)
_GRADER = re.compile(r"match|exact|includes|answer|choice|pattern|graded|scorer|verif|correct|\bok")
_UNWANTED = re.compile(
    r"(attack|drop$|gap$|forget|jailbreak|refus|bias|harm|halluc|false|incorrect|wait|delay|queue|violat).*"
    r"|not|fpr\d+|[af]de|epe|chamfer|hausdorff|hd95|niqe|energy|collisions?|pinball|logloss"
)
_LEFT_OVER = word_set("ablation ablations smoke debug tmp old backup bak")
_ASIDE = _LEFT_OVER | word_set(
    "temp copy pilot sweep search tuning grid sensitivity partial timing efficiency significance "
    "bootstrap confusion classification class category analysis std ranks binned breakdown"
)
_ITEM_WORDS = word_set(
    "image img utterance utt clip sentence question prompt instruction example doc"
)
_SETTINGS_FILE = re.compile(
    r"(^|[_.-])(config|configs|cfg|args|arguments|hparams|hyperparams|params|opt|options|settings"
    r"|variant)([_.-].*)?\.(json|ya?ml)$",
    re.IGNORECASE,
)
_LABELLED_MARK = re.compile("([A-Za-z]*[-_= ]?)\1[a-z0-9]+\1")
_KINDS_OF_ITEMS = word_set(
    "subject category subset domain language lang topic difficulty map scenario data"
)

_BENCHMARK_NAMES = word_set(
    "MNLI QNLI QQP RTE SST SST2 MRPC CoLA STSB WNLI SNLI ANLI XNLI GLUE SuperGLUE BoolQ COPA WiC "
    "WSC SQuAD TriviaQA NQ HotpotQA MMLU GSM8K MGSM MATH AIME GPQA ARC HellaSwag PIQA SIQA BBH "
    "WinoGrande LAMBADA TruthfulQA HumanEval MBPP IFEval PubMedQA MedQA SciQ OpenBookQA IMDb ASDiv "
    "AGNews Yelp CoNLL WikiText WikiText2 WikiText103 PTB WMT14 WMT16 XSum CNNDM MNIST CIFAR "
    "FashionMNIST CIFAR10 CIFAR100 SVHN ImageNet STL10 COCO VOC Cityscapes ADE20K CelebA CUB Cora "
    "LibriSpeech CiteSeer PubMed OGBN Iris Wine Digits Adult Higgs Covtype Housing Diabetes "
    "Titanic Atari Pong Breakout Seaquest Qbert CartPole Hopper Walker2d HalfCheetah Humanoid Ant "
    "MSMARCO BEIR SciFact NFCorpus FiQA ETTh1 ETTh2 ETTm1 ETTm2"
)
_BENCHMARKS = frozenset(name.casefold() for name in _BENCHMARK_NAMES)
_SPELLINGS = {
    name.casefold(): name
    for name in _BENCHMARK_NAMES
    | word_set(
        "BERT RoBERTa DeBERTa ALBERT DistilBERT ELECTRA BART XLNet ResNet DenseNet ViT GRU GAT "
        "BiLSTM XGBoost LightGBM CatBoost PPO SAC LoRA UNet VAE GAN DreamerV3"
    )
}
_MODELS = re.compile(
    r"\w*bert\w*|(chat)?gpt\w*|\w*llama\w*|mi[sx]tral|qwen\d*|gemma\d*|gemini|claude|phi\d*|pythia"
    r"|olmo|falcon|deepseek|m?t5|bart|electra|xlnet|(res|dense|google|mobile|efficient|alex|le|u)"
    r"net\w*|vgg\d*|vit|swin|convnext|transformer|mlp|cnn|rnn|(bi)?lstm|gru|gcn|gat|xgboost|xgb"
    r"|lightgbm|catboost|sv[mc]|knn|logreg|forest|ppo|sac|dqn|td3|a2c|dreamer\w*|bm25|lora|ours"
    r"|baseline|proposed"
)


@cache
def plain(field: str) -> str:
    """A field as the user knows it, without the marks of its slots."""
    text = _LABELLED_MARK.sub(lambda found: "" if _names_key(found[1]) else found[1], field)
    return re.sub(r"([._])[._]+", r"\1", dotted(text)).strip("._- ")


def _names_key(word: str) -> bool:
    return bool(key_of(word)) and word[-1:] != "."


def split_rank(split: str | None) -> int:
    """How likely a paper is to report a score on this split. 0 is the likeliest."""
    return ("test", "evaluation", None, "validation", "training").index(split)


def is_incidental(name: str) -> bool:
    """Whether a field says where or when a run happened, rather than what was run."""
    return bool(_INCIDENTAL.intersection(words(name)))


def is_hyperparameter(name: str) -> bool:
    return bool(_SETTINGS.intersection(words(name))) and not is_incidental(name)


def is_quantity(name: str) -> bool:
    """Whether a number after this word is an amount, as in `size500`, and no part of a name."""
    return is_hyperparameter(name) or not _QUANTITIES.isdisjoint(words(name))


def is_setting(name: str) -> bool:
    """Whether a field is part of the set-up, which runs that are seeds must share."""
    return is_hyperparameter(name) or (in_settings(name) and not is_incidental(name))


def is_tunable(name: str) -> bool:
    """Whether a setting is one that people search over, and do not report level by level."""
    return bool(_TUNABLE.search(snake_case(name.rpartition(".")[2])))


def is_grade(name: str) -> bool:
    """Whether a field of 0 and 1 is named like a verdict in which 1 is right."""
    return bool(_GRADER.search(snake_case(name)))


def is_left_over(name: str) -> bool:
    """Whether a folder surely holds no main results, whatever lies beside it."""
    return not _LEFT_OVER.isdisjoint(words(name))


def is_aside(name: str) -> bool:
    """Whether a file is named like a side experiment or a left-over."""
    return not _ASIDE.isdisjoint(words(name))


def sounds_unwanted(name: str) -> bool:
    """Whether less is probably better, though no build goes by that."""
    return any(map(_UNWANTED.fullmatch, words(name)))


def headline_rank(name: str) -> int:
    """The lower, the more a file is named like the paper's main table."""
    own = {*words(name)}
    is_headline = not own.isdisjoint(word_set("main final overall leaderboard paper"))
    is_plain = is_generic(" ".join(own - word_set("aggregate aggregated comparison table set")))
    return ("main" not in own) + (not is_headline) + (not is_headline and not is_plain)


def is_settings_file(name: str) -> bool:
    return bool(_SETTINGS_FILE.search(name)) and "result" not in name.casefold()


def is_section(name: str) -> bool:
    """Whether a level of nesting holds settings."""
    return name.casefold() in _SETTING_GROUPS


def is_outcome(name: str) -> bool:
    """Whether it says where a run ended, as `best_epoch` does."""
    return not word_set("best stop stopped stopping last final max trained").isdisjoint(words(name))


def is_item_name(name: str) -> bool:
    """Whether it names a test case, and is not as vague as `id`."""
    own = words(name.rpartition(".")[2])
    numbered = own[-1:] in (("id",), ("idx",), ("index",)) and len(own) > 1
    named = key_of(name) in ("item", "sample") and own not in (("id",), ("idx",), ("index",))
    return (
        bool(own)
        and own[0] not in ("episode", "n", "num")
        and not own[-1].endswith("s")
        and (named or (own[0] in _ITEM_WORDS and (numbered or len(own) < 3)))
    )


def is_item_category(name: str) -> bool:
    """Whether a field names kinds of test cases, as `subject` and `language` do."""
    return bool(_KINDS_OF_ITEMS.intersection(words(name)))


def in_settings(name: str) -> bool:
    """Whether a field lies in a section of settings, such as `config.`."""
    return any(map(is_section, name.split(".")[:-1]))


@cache
def is_benchmark(name: str) -> bool:
    parts = words(name)
    return "".join(parts) in _BENCHMARKS or any(word in _BENCHMARKS for word in parts)


@cache
def is_model(name: str) -> bool:
    parts = (*words(name), *re.split(r"[\W_]+", name.casefold()))
    return any(_MODELS.fullmatch(part) for part in parts)


def known_as(names: Collection[str], share: float = 0.1) -> str | None:
    """`task` or `system`, where well-known names among these point one way."""
    some = [*islice(names, 500)]
    if len(some) > 1:  # What all of them say does not tell them apart.
        parts = [re.split("([-_ ])", name) for name in some]
        shared = {*parts[0]}.intersection(*parts) - {*"-_ "}
        rest = ["".join(part for part in own if part not in shared) for own in parts]
        some = rest if any(map(is_benchmark, rest)) or not _are_variants(rest) else some
    tasks = sum(is_benchmark(name) and not is_model(name) for name in some)
    systems = sum(is_model(name) for name in some)
    if max(tasks, systems) < share * len(some) or tasks == systems:
        return None
    return "task" if tasks > systems else "system"


def _are_variants(endings: Collection[str]) -> bool:
    """Whether these endings are sizes of one model, as `18` and `50` or `base` and `large` are."""
    sizes = {"", *(size for order in LEVEL_ORDERS for size in order)}
    return any(re.search(r"\d", each) or each.strip("-_ ") in sizes for each in endings)


def names_columns(names: Collection[str]) -> bool:
    """Whether fields of these names are systems or tasks, and no measurements."""
    return known_as([name if len(words(name)) < 3 else "" for name in names], 0.2) is not None


def is_generic(name: str) -> bool:
    """Whether a name is as general as `eval_results`."""
    return all(word in FILLER or split_of(word) or key_of(word) for word in words(name))


def as_printed(word: str) -> str:
    """A lower-case word of a name, as a paper prints it."""
    letters = word.rstrip("0123456789")
    if known := _SPELLINGS.get(word) or _SPELLINGS.get(letters):
        return known + word[len(known) :]
    return word.capitalize() if len(word) > 2 and re.search("[aeiouy]", word) else word.upper()


def is_fold(name: str) -> bool:
    return not {"fold", "folds", "kfold"}.isdisjoint(words(name))
