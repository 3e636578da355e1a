"""Make the pictures of the README and of the manual: `make docs`.

It needs pdflatex and pdftoppm, and a current build of the example study.
"""

import subprocess
import tempfile
from pathlib import Path

from PIL import Image, ImageOps, PngImagePlugin

from tests import common_tables, gallery
from tests.support import ROOT, pdflatex, program
from tests.test_real_tables import real_table
from truedigits.formats.figures.canvas import as_pdf
from truedigits.kinds import KINDS

PAGE = r"\usepackage{times}\textwidth=397pt\textheight=700pt\topmargin=-60pt\pagestyle{empty}"
PAGE += r"\oddsidemargin=0pt\def\ours{Ours}"
CITED = r"\bibcite{cnn}{12}\bibcite{vit}{7}"


def picture(kind, folder):
    """The table as pdflatex sets it, over one of its figures."""
    outcome = gallery.run(kind, gallery.frame_for(kind), folder, version=2)
    body = outcome.presented.files[f"{kind}.tex"]
    if figures := gallery.drawn(outcome):
        name = {"leaderboard": "seeds", "aggregate": "profile"}.get(kind) or next(iter(figures))
        body += included(figures[name], folder)
    return typeset(body, folder, 120)


def included(figure, folder):
    (folder / "figure.pdf").write_bytes(as_pdf(figure))
    return r"\noindent\includegraphics{figure.pdf}"


def typeset(body, folder, dpi, page=PAGE):
    pdflatex(folder, body + "~", page)
    command = [program("pdftoppm"), "-r", str(dpi), "-png", "-singlefile", "check.pdf", "page"]
    subprocess.run(command, cwd=folder, check=True)
    page = Image.open(folder / "page.png").convert("RGB")
    return ImageOps.expand(page.crop(ImageOps.invert(page).getbbox()), 10, "white")


def save(image, name, table=None):
    """A picture can carry the text of its table, so that a test can tell when it is out of date."""
    text = PngImagePlugin.PngInfo()
    if table:
        text.add_text("table", table)
    small = image.quantize(32, Image.Quantize.FASTOCTREE)
    small.save(Path(__file__).parent / f"{name}.png", optimize=True, pnginfo=text)


def gallery_picture(name, folder):
    """That of one entry in docs/gallery.md."""
    outcome, _ = common_tables.build(name, folder)
    body = table = common_tables.pictured(name, outcome)
    if outcome.view.spec.kind == "curve":
        body += included(gallery.drawn(outcome)["curve"], folder)
    save(typeset(body, folder, 150, PAGE + CITED), f"gallery/{name}", table)


def factor_pictures(folder):
    """Those of docs/factors.md. The real table needs ../shared."""
    (sweep,) = gallery.sweep(folder)
    save(typeset(sweep.presented.files["main.tex"], folder, 120), "factors")
    (real,) = real_table("self-translate", folder)
    acl = PAGE.replace("397pt", "455pt")
    save(typeset(real.presented.files["main.tex"], folder, 120, acl), "self-translate")


def readme_picture(folder):
    table = ROOT / "results/paper/main.tex"
    image = typeset(table.read_text(encoding="utf-8"), folder, 200)
    save(image, "example", table.with_suffix(".md").read_text(encoding="utf-8"))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        for kind in KINDS:
            save(picture(kind, Path(folder)), kind)
        for name in common_tables.entries():
            gallery_picture(name, Path(folder, name))
        factor_pictures(Path(folder))
        readme_picture(Path(folder))
