"""Writes the reference pages from the source: `python -m docs.reference.make`."""

import json
from pathlib import Path

from docs.reference import commands_page, config_page
from truedigits.cli.schema import schema

ROOT = Path(__file__).parents[2]
_MADE = "<!-- Made by `python -m docs.reference.make`. Edit {}, and not this page. -->\n\n"


def files():
    """The text of each generated file, by its path."""
    pages = {"config": config_page, "commands": commands_page}
    return {
        **{
            f"docs/reference/{name}.md": _MADE.format(module.SOURCE) + module.page() + "\n"
            for name, module in pages.items()
        },
        "config/schema.json": json.dumps(schema(), indent=1) + "\n",
    }


if __name__ == "__main__":
    for path, text in files().items():
        (ROOT / path).write_text(text, encoding="utf-8")
