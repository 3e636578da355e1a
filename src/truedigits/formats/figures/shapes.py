"""What a figure consists of. Each shape draws itself for the PDF, and writes itself as SVG.

Places are in points from the figure's top left corner. matplotlib's PDF renderer is called
directly, since its axes and artists would take several times as long as the drawing does.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any, Literal
from xml.etree.ElementTree import Element

from matplotlib.backend_bases import GraphicsContextBase, RendererBase
from matplotlib.colors import to_rgba
from matplotlib.font_manager import FontProperties
from matplotlib.markers import MarkerStyle
from matplotlib.path import Path
from matplotlib.text import Text
from matplotlib.transforms import Affine2D

FONTS = ["STIXGeneral", "DejaVu Sans"]
"""They ship with matplotlib, so every machine embeds the same glyphs. The first matches the Times
of most venues, and is the quickest to embed; the second supplies what it lacks."""
BROWSER_FONTS = "STIXGeneral, 'Times New Roman', Times, 'Liberation Serif', serif"

Point = tuple[float, float]
Marker = Literal["circle", "square", "diamond"]

_MARKERS = {"circle": MarkerStyle("o"), "square": MarkerStyle("s"), "diamond": MarkerStyle("D")}


@dataclass(frozen=True)
class Label:
    """One line of text, whose baseline starts at `start`."""

    text: str
    start: Point
    width: float
    size: float
    color: str
    upward: bool = False

    def draw(self, renderer: RendererBase, page: Affine2D) -> None:
        x, y = page.transform(self.start)
        style, pen = _text_style(self.size), _pen(renderer, self.color)
        font = style.get_fontproperties()
        renderer.draw_text(pen, x, y, self.text, font, 90 * self.upward, mtext=style)

    def svg(self) -> Element:
        """It keeps its width in whichever font the browser has."""
        x, y = self.start
        element = _element(
            "text",
            transform=f"translate({x:.2f} {y:.2f})" + " rotate(-90)" * self.upward,
            font_size=self.size,
            fill=self.color,
            textLength=f"{self.width:.2f}",
            lengthAdjust="spacingAndGlyphs",
        )
        element.text = self.text
        return element


@dataclass(frozen=True)
class Lines:
    """Each of `paths` is a line through its points."""

    paths: Sequence[Sequence[Point]]
    width: float
    color: str
    dashes: Sequence[float] = ()
    """The lengths of dashes and gaps in turn, as multiples of the width."""
    ends: Literal["butt", "round"] = "butt"

    def draw(self, renderer: RendererBase, page: Affine2D) -> None:
        if not (points := [point for path in self.paths for point in path]):
            return
        pen = _pen(renderer, self.color, self.width)
        pen.set_capstyle(self.ends)
        pen.set_dashes(0, [self.width * length for length in self.dashes] or None)
        codes = [Path.LINETO if i else Path.MOVETO for own in self.paths for i in range(len(own))]
        renderer.draw_path(pen, Path(points, codes), page)

    def svg(self) -> Element:
        return _element(
            "path",
            d=_outline(self.paths),
            fill="none",
            stroke=self.color,
            stroke_width=self.width,
            stroke_linecap=self.ends,
            stroke_dasharray=" ".join(f"{self.width * each:g}" for each in self.dashes) or "none",
        )


@dataclass(frozen=True)
class Area:
    corners: Sequence[Point]
    color: str
    opacity: float = 1.0

    def draw(self, renderer: RendererBase, page: Affine2D) -> None:
        pen = _pen(renderer, self.color, 0, self.opacity)
        outline = Path([*self.corners, self.corners[0]], closed=True)
        renderer.draw_path(pen, outline, page, to_rgba(self.color, self.opacity))

    def svg(self) -> Element:
        return _element("path", d=_outline([self.corners]), fill=self.color, opacity=self.opacity)


@dataclass(frozen=True)
class Dots:
    points: Sequence[Point]
    size: float
    fill: str
    edge: str | None = None
    marker: Marker = "circle"
    opacity: float = 1.0

    def draw(self, renderer: RendererBase, page: Affine2D) -> None:
        pen = _pen(renderer, self.edge or self.fill, 1 if self.edge else 0, self.opacity)
        pen.set_joinstyle("miter")
        marker, fill = _MARKERS[self.marker], to_rgba(self.fill, self.opacity)
        scaled = marker.get_transform() + Affine2D().scale(self.size)
        renderer.draw_markers(pen, marker.get_path(), scaled, Path(self.points), page, fill)

    def svg(self) -> Element:
        group = _element("g", fill=self.fill, fill_opacity=self.opacity, stroke=self.edge or "none")
        half, turn = self.size / 2, " rotate(45)" * (self.marker == "diamond")
        for x, y in self.points:
            if self.marker == "circle":
                group.append(_element("circle", cx=f"{x:.2f}", cy=f"{y:.2f}", r=half))
            else:
                box = {"x": -half, "y": -half, "width": self.size, "height": self.size}
                group.append(_element("rect", transform=f"translate({x:.2f} {y:.2f}){turn}", **box))
        return group


Shape = Label | Lines | Area | Dots


@cache
def _text_style(size: float) -> Text:
    """Since matplotlib 3.11, one ligature makes a PDF embed its font twice."""
    features: dict[str, Any] = {"fontfeatures": ["-liga"]}
    font = FontProperties(family=FONTS, size=size)
    return Text(fontproperties=font, **features if hasattr(Text, "set_fontfeatures") else {})


def _pen(
    renderer: RendererBase, color: str, width: float = 0, opacity: float = 1.0
) -> GraphicsContextBase:
    pen = renderer.new_gc()
    pen.set_foreground(to_rgba(color, opacity), isRGBA=True)
    pen.set_linewidth(width)
    return pen


def _outline(paths: Iterable[Sequence[Point]]) -> str:
    return "".join("M" + " ".join(f"{x:.2f},{y:.2f}" for x, y in path) for path in paths if path)


def _element(tag: str, **attributes: object) -> Element:
    return Element(tag, {name.replace("_", "-"): str(own) for name, own in attributes.items()})
