"""Reading a figure as a person would: by where its marks stand against its own ticks."""

import numpy as np

from truedigits.formats.figures.shapes import Label


def shapes(figure, sort):
    return [shape for shape in figure.shapes if isinstance(shape, sort)]


def texts(figure):
    return [label.text for label in shapes(figure, Label)]


def scale(figure, *, axis=0, below=0, value=float):
    """From a place to its value, by the first row of ticks `below` a height, or by the y axis."""
    ticks = {}
    for label in shapes(figure, Label):
        try:
            number = value(label.text.replace("−", "-"))
        except (ValueError, KeyError):
            continue
        x, y = label.start
        # Labels are centred under an x axis, and end at a y axis.
        line, place = (x + label.width, y - 0.3 * label.size) if axis else (y, x + label.width / 2)
        ticks.setdefault(round(line, 3), []).append((place, number))
    line = min(line for line in ticks if line > below and len(ticks[line]) > 1)
    return np.poly1d(np.polyfit(*zip(*ticks[line], strict=True), 1))
