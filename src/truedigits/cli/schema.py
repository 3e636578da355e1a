"""Print the JSON Schema of the config, with which an editor completes and checks its keys.

    truedigits schema > config/schema.json

Then start the config with the line `# yaml-language-server: $schema=schema.json`.
"""

from __future__ import annotations

import argparse
import json
from typing import Any

from pydantic.json_schema import models_json_schema

from truedigits import kinds
from truedigits.config.base import Section
from truedigits.config.paper import Config
from truedigits.config.standard import Standard


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--standard", action="store_true", help="print the schema of a standard instead"
    )


def run(args: argparse.Namespace) -> int:
    print(json.dumps(schema(standard=args.standard), indent=1))
    return 0


def schema(*, standard: bool = False) -> dict[str, Any]:
    specs = {kind: kinds.part(kind, "spec").Spec for kind in kinds.KINDS}
    models: list[type[Section]] = [Standard] if standard else [Config, Standard, *specs.values()]
    found, whole = models_json_schema([(model, "validation") for model in models])
    reference = {model: found[model, "validation"] for model in models}
    if not standard:
        keys = whole["$defs"]["Config"]["properties"]
        either = [{"type": "string"}, reference[Standard]]
        keys["standard"] = {"description": keys["standard"]["description"], "anyOf": either}
        keys["tables"]["additionalProperties"] = {
            "required": ["kind"],
            "properties": {"kind": {"enum": list(specs)}},
            "allOf": [
                {"if": {"properties": {"kind": {"const": kind}}}, "then": reference[spec]}
                for kind, spec in specs.items()
            ],
        }
    dialect = "https://json-schema.org/draft/2020-12/schema"
    return {"$schema": dialect, **reference[models[0]], **_as_editors_read(whole)}


def _as_editors_read(node: Any) -> Any:
    """Let every string be a number or boolean too, since an editor reads `007` and `No` so."""
    if isinstance(node, list):
        return [_as_editors_read(item) for item in node]
    if not isinstance(node, dict):
        return node
    node = {
        key: _as_editors_read(value)
        for key, value in node.items()
        if key != "title" or not isinstance(value, str)
    }
    if node.get("type") == "string" and not {"enum", "const"} & node.keys():
        node["type"] = ["string", "number", "boolean"]
    return node
