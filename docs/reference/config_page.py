"""The page of every config key, from the config's models and their JSON Schema."""

import inspect
import json

from docs.reference.markdown import codes, series, table
from truedigits import kinds, readers
from truedigits.config.metric import COMPUTATIONS, Failed, Metric
from truedigits.config.paper import Claim, Config
from truedigits.config.presentation import TablePresentation, Widths
from truedigits.config.source import Select, Source
from truedigits.config.standard import Requirements, Standard
from truedigits.config.study import Factor, Rules, System, Task
from truedigits.config.table import PlacedSpec, ScoresSpec, TableSpec, Tune
from truedigits.config.versions import PRESETS

SOURCE = "the docstrings in src/truedigits/config/ and kinds/*/spec.py"

_INTRODUCTION = """\
# Config reference

This page lists every key of `config/config.yaml`. If you are writing your first config, start with
[The config](../config.md). `truedigits schema` prints the same descriptions for your editor.

A few words recur. A **field** is a column of your result files. A **factor** is something that the
experiment varies, such as the system or the task, and a **level** is one of its values. A **run**
is one repeat, such as one seed. An **item** is one test case, and a **total** is a run's score over
all its items. Where a key takes a list, one value needs no brackets. A list of names is different:
it declares things in their order, and always has brackets."""

SPECS = {kind: kinds.part(kind, "spec").Spec for kind in kinds.KINDS}

# Each model's heading, and the topic page that explains it.
SECTIONS = {
    Config: ("## Top level", "config"),
    Widths: ("### Page widths", "layout"),
    Source: ("## Sources", "sources"),
    Select: ("### select", "sources"),
    Metric: ("## Metrics", "metrics"),
    Failed: ("### failed", "designs"),
    System: ("## Systems", "layout"),
    Task: ("## Tasks", "config"),
    Factor: ("## Factors", "factors"),
    TableSpec: ("## Tables", "tables"),
    Tune: ("### tune", "factors"),
    TablePresentation: ("### Looks", "layout"),
    PlacedSpec: ("### Rows and columns", "factors"),
    ScoresSpec: ("### Averages and comparisons", "factors"),
    **{spec: (f"### {kind}", "tables") for kind, spec in SPECS.items()},
    Claim: ("## Claims", "standard"),
    Standard: ("## Standard", "standard"),
    Requirements: ("### require", "standard"),
}

_BOUNDS = {
    "minimum": "at least",
    "exclusiveMinimum": "above",
    "maximum": "at most",
    "exclusiveMaximum": "below",
}


def page():
    return "\n\n".join([_INTRODUCTION, *(part for model in SECTIONS for part in _section(model))])


def _section(model):
    heading, topic = SECTIONS[model]
    yield heading
    yield f"{' '.join(inspect.getdoc(model).split())} See [{topic}.md](../{topic}.md)."
    shared = [base for base in SECTIONS if base in model.__mro__[1:]]
    if model in SPECS.values():
        yield f"It takes the keys under {series([_link(base) for base in shared], 'and')}."
    elif model in (PlacedSpec, ScoresSpec):
        takers = [_link(spec) for spec in SPECS.values() if issubclass(spec, model)]
        yield f"The kinds {series(takers, 'and')} take these keys."
    schemas = model.model_json_schema()["properties"]
    rows = [
        [f"`{key}`", _takes(model, key, own), _default(model, name), own["description"]]
        for name, field in sorted(model.model_fields.items(), key=_required_first)
        if (own := schemas.get(key := field.alias or name))
        and (not shared or name in inspect.get_annotations(model))
    ]
    if rows:
        yield table(["Key", "Takes", "Default", "Meaning"], rows)


def _required_first(named_field):
    name, field = named_field
    return not (field.is_required() or name == "version")


def _link(model):
    title = SECTIONS[model][0].lstrip("# ")
    return f"[{title}](#{title.lower().replace(' ', '-')})"


def _takes(model, key, schema):
    """For a few keys the type says too little, since code checks them, or it reads badly."""
    by_code = {
        (Config, "version"): codes(sorted(PRESETS, reverse=True)),
        (Standard, "version"): codes(sorted(PRESETS, reverse=True)),
        (Config, "standard"): f"text or the keys under {_link(Standard)}",
        (Config, "tables"): f"a mapping to the keys under {_link(TableSpec)}",
        (TableSpec, "kind"): series([_link(spec) for spec in SPECS.values()]),
        (TableSpec, "baseline"): "text or a mapping to text",
        (System, "published"): "a nested mapping",
        (Source, "n_items"): "a whole number (above 0) or a mapping",
        (Source, "recode"): "a nested mapping",
        (Source, "format"): codes(readers.FORMATS),
        (Metric, "compute"): series([*map("`{}`".format, COMPUTATIONS), "a function"]),
    }
    return by_code.get((model, key)) or _in_words(schema)


def _in_words(schema):
    return series(list(dict.fromkeys(_alternatives(schema))))


def _alternatives(schema):
    match schema:
        case {"anyOf": [one, {"items": each} as several, *others]} if one == each:
            yield from (words for member in (several, *others) for words in _alternatives(member))
        case {"anyOf": members}:
            yield from (words for member in members for words in _alternatives(member))
        case {"$ref": reference}:
            (model,) = (each for each in SECTIONS if reference.endswith(f"/{each.__name__}"))
            yield f"the keys under {_link(model)}"
        case {"enum": values}:
            yield from (f"`{_as_yaml(value)}`" for value in values)
        case {"const": value}:
            yield f"`{_as_yaml(value)}`"
        case {"type": "boolean"}:
            yield from ("`true`", "`false`")
        case {"type": "integer" | "number" as kind}:
            bounds = schema.keys() - ({"exclusiveMinimum"} if "minimum" in schema else set())
            limits = [f"{words} {schema[key]:,}" for key, words in _BOUNDS.items() if key in bounds]
            noun = "a whole number" if kind == "integer" else "a number"
            yield f"{noun} ({', '.join(limits)})" if limits else noun
        case {"type": "string"}:
            yield "text"
        case {"prefixItems": [{"type": "number"}, {"type": "number"}]}:
            yield "a list of two numbers"
        case {"items": {"enum": values}}:
            yield f"a list of any of {codes(values, 'and')}"
        case {"items": _}:
            yield "a list"
        case {"additionalProperties": value}:
            yield from ["a list of names"] * ("array" in schema["type"])
            yield f"a mapping to {_in_words(value)}"
        case _:
            assert schema["type"] == "null", schema


def _default(model, name):
    field = model.model_fields[name]
    if field.is_required():
        return "required"
    if model is Standard and name in Rules.model_fields:
        by_version = {v: _as_yaml(preset.get(name, field.default)) for v, preset in PRESETS.items()}
        if len({*by_version.values()}) > 1:
            return ", ".join(f"`{by_version[v]}` in version {v}" for v in reversed(by_version))
    unset = field.default in (None, (), {}) or type(field.default) in SECTIONS
    return "" if unset else f"`{_as_yaml(field.default)}`"


def _as_yaml(value):
    return json.dumps(value).replace('"', "")
