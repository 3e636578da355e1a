import pytest
from pydantic import TypeAdapter, ValidationError

from truedigits.config.metric import Metric
from truedigits.config.table import KnownMethod


@pytest.mark.parametrize(
    ("keys", "columns"),
    [
        ({}, {"m": "metric"}),
        ({"compute": "macro_f1"}, {"label": "text", "prediction": "text"}),
        ({"compute": "auc"}, {"label": "text", "score": "number"}),
        ({"compute": "rmse", "of": ["y", "guess"]}, {"y": "number", "guess": "number"}),
        ({"compute": "ece", "of": ["y", "g", "c"]}, {"y": "text", "g": "text", "c": "number"}),
        ({"compute": "pass_at_k", "of": "acc", "k": "5"}, {"acc": "metric"}),
        ({"compute": "code/m.py:bleu", "of": ["ref", "out"]}, {"ref": "text", "out": "text"}),
    ],
)
def test_columns(keys, columns):
    metric = Metric(**keys)
    assert dict(metric.columns("m")) == columns
    assert Metric(**metric.stated()) == metric


def test_direction_follows_compute_unless_stated():
    assert Metric(compute="rmse").direction is False
    assert Metric(compute="f1").direction is True
    assert Metric(compute="ratio", of=["a", "b"]).direction is None
    assert Metric(compute="auc", higher_is_better=False).direction is False


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"compute": "macrof1"}, "Did you mean `macro_f1`"),
        ({"compute": "ROC_AUC"}, "Did you mean `auc`"),
        ({"compute": "metrics.py"}, "file.py:function"),
        ({"compute": "pass_at_k", "of": "acc"}, "needs `k`"),
        ({"compute": "ratio"}, "needs `of`: the numerator"),
        ({"compute": "f1", "of": "label"}, "names 1 column"),
        ({"compute": "f1", "of": ["label", "label"]}, "twice"),
        ({"compute": "macro_f1", "positive": "a"}, "not to `macro_f1`"),
        ({"k": 5}, "only with `compute`"),
    ],
)
def test_mistakes_are_named(keys, message):
    with pytest.raises(ValidationError, match=message):
        Metric(**keys)


def test_method_spellings():
    method = TypeAdapter(KnownMethod)
    assert method.validate_python("Mann_Whitney") == "mann-whitney"
    assert method.validate_python("percentile") == "bootstrap"
    with pytest.raises(ValidationError, match="Did you mean `bootstrap`"):
        method.validate_python("boostrap")
