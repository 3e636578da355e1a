"""What the names of fields and folders usually mean."""

from __future__ import annotations

import re
from collections.abc import Collection
from functools import cache

from truedigits.vocabulary import key_of, words


def _set(text: str) -> frozenset[str]:
    return frozenset(text.split())


SPLITS = {
    "test": _set("test testing predict heldout holdout"),
    "evaluation": _set("eval evaluation"),
    "validation": _set("val valid validation dev"),
    "training": _set("train training"),
}

FILLER = _set(
    "all metric metrics result results summary summaries final output outputs out log logs stats "
    "score scores value values data raw run runs exp experiment experiments report history "
    "progress pred preds prediction predictions samples scored per events tfevents is"
)
"""Words that tell nothing about what was measured, or on what."""

_SETTINGS = _set(
    "lr learning batch bs dropout wd decay optimizer momentum warmup hidden layers depth width "
    "temperature temp shot shots fewshot rank alpha beta gamma lambda dim activation kernel param"
)
_SETTING_GROUPS = _set(
    "config configs cfg params hparams hyperparameters args settings task_args model_args"
)
_INCIDENTAL = _set(
    "seed state path dir folder file name id time date timestamp gpu device host port output "
    "uuid hash tag tags index fold run trial url user commit created runtime duration epoch epochs "
    "step steps environment hostname notes note comment status version node job pid cuda"
)
_KINDS_OF_ITEMS = _set("subject category subset domain language lang topic difficulty")

_BENCHMARK_NAMES = _set(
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
    | _set(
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
def split_of(name: str) -> str | None:
    """The split that a name mentions."""
    found = set(words(name))
    by_precedence = ("test", "validation", "training", "evaluation")
    return next((split for split in by_precedence if found & SPLITS[split]), None)


def split_rank(split: str | None) -> int:
    """0 for the split that a paper reports. Beside `val_acc`, a bare `acc` is often training."""
    return ("test", "evaluation", "validation", None, "training").index(split)


def is_incidental(name: str) -> bool:
    """Whether a field says where or when a run happened, rather than what was run."""
    return bool(_INCIDENTAL.intersection(words(name)))


def is_hyperparameter(name: str) -> bool:
    return bool(_SETTINGS.intersection(words(name))) and not is_incidental(name)


def is_setting(name: str) -> bool:
    """Whether a field is part of the set-up, which runs that are seeds must share."""
    return is_hyperparameter(name) or (in_settings(name) and not is_incidental(name))


def sorts_items(name: str) -> bool:
    return bool(_KINDS_OF_ITEMS.intersection(words(name)))


def in_settings(name: str) -> bool:
    """Whether a field lies in a section of settings, such as `config.`."""
    return any(part.casefold() in _SETTING_GROUPS for part in name.split(".")[:-1])


@cache
def is_benchmark(name: str) -> bool:
    parts = words(name)
    return "".join(parts) in _BENCHMARKS or any(word in _BENCHMARKS for word in parts)


@cache
def is_model(name: str) -> bool:
    parts = (*words(name), *re.split(r"[\W_]+", name.casefold()))
    return any(_MODELS.fullmatch(part) for part in parts)


def known_as(names: Collection[str]) -> str | None:
    """`task` or `system`, where well-known names among these point one way."""
    some = list(names)[:500]
    tasks = sum(is_benchmark(name) and not is_model(name) for name in some)
    systems = sum(is_model(name) for name in some)
    if max(tasks, systems) * 10 < len(some) or tasks == systems:
        return None
    return "task" if tasks > systems else "system"


def says_nothing(name: str) -> bool:
    """Whether a name is as general as `eval_results`."""
    return all(word in FILLER or split_of(word) or key_of(word) for word in words(name))


def spelling(word: str) -> str:
    """A lower-case word of a name, as a paper prints it."""
    letters = word.rstrip("0123456789")
    if known := _SPELLINGS.get(word) or _SPELLINGS.get(letters):
        return known + word[len(known) :]
    return word.capitalize() if len(word) > 2 and re.search("[aeiouy]", word) else word.upper()
