"""The pieces of Markdown that the reference pages share."""


def table(headings, rows):
    lines = [headings, ["---"] * len(headings), *rows]
    return "\n".join(
        "| " + " | ".join(cell.replace("|", "\\|") for cell in line) + " |" for line in lines
    )


def series(words, last="or"):
    *others, final = words
    return f"{', '.join(others)} {last} {final}" if others else final


def codes(names, last="or"):
    return series([f"`{name}`" for name in names], last)
