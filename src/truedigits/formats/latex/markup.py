"""Text for pdflatex, in the OT1 and T1 font encodings alike and with no further package."""

from __future__ import annotations

import re
import unicodedata
from functools import cache, lru_cache

from truedigits.formats.typography import with_powers
from truedigits.model.text import Span, Words

_FACES = {
    "bold": "textbf",
    "italic": "textit",
    "underline": "underline",
    "superscript": "textsuperscript",
}
_SYMBOLS = {
    "α": r"\alpha",
    "δ": r"\delta",
    "Δ": r"\Delta",
    "η²": r"\eta^2",
    "τ²": r"\tau^2",
    "χ²": r"\chi^2",
    "ω²": r"\omega^2",
    "I²": "I^2",
    "r²": "r^2",
}
_SIGNS = {
    " ↑": r"\,$\uparrow$",
    " ↓": r"\,$\downarrow$",
    "†": r"\dag",
    "‡": r"\ddag",
    "*": r"$\ast$",
    "°": r"$\circ$",
}
_IN_NUMBERS = str.maketrans({"-": "$-$", "+": "$+$", "<": "$<$", ">": "$>$", " ": "~"})

_ASCII = {
    **{character: "\\" + character for character in "&%$#_{}"},
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "`": r"\textasciigrave{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
}
_COMMON = {"–": "--", "—": "---", "“": "``", "”": "''", "‘": "`", "’": "'", "−": "$-$", "\xa0": "~"}
_COMMON |= {"‑": r"\mbox{-}", "∬": r"$\int\!\!\int$", "∭": r"$\int\!\!\int\!\!\int$"}

# Every LaTeX has Zapf Dingbats and the AMS fonts, and reaches their slots without a package.
# amssymb clashes with acmart.
_MSA = (
    "⊡⊞⊠□■ ◊ ↻↺ ⇋⊟⊩⊪ ↠↞⇇⇉⇈⇊↾⇂↿⇃↣↢⇆⇄↰↱⇝↭↫↬≗≿≳ ⊸∴∵≑≜≾≲   ⋞⋟ ≦ ≶‵ ≓≒ ≧ ≷"
    "⊏⊐⊳⊲⊵⊴ ≬▾▸◂  ▵▴▿≖⋚⋛   ⇛⇚ ⊻   ∡∢   ⋐⋑⋓⋒⋏⋎⋋⋌  ≏≎      ⋔∔∽⋍   ∁⊺⊚⊛⊝"
)
_MSB = (
    "  ≰≱≮≯⊀⊁≨≩       ⋩⋦⋧                    ⊊⊋⊈⊉∦∤  ⊬⊮⊭⊯⋭⋬⋪⋫↚↛⇍⇏⇎↮⋇∅"
    "∄  ℂ    ℍ     ℕ ℙℚℝ       ℤ              ℶℷℸ⋖⋗⋉⋊  ∖  ≊  ↶↷"
)
_SLOTS = {
    "pzd": {"✓": 51, "✔": 52, "✅": 52, "✗": 55, "✘": 56, "❌": 56, "▲": 115, "▼": 116},
    "msa": {mark: slot for slot, mark in enumerate(_MSA)} | {"∎": 4, "▪": 4},
    "msb": {mark: slot for slot, mark in enumerate(_MSB)},
    "euf": {mark: ord(letter) for mark, letter in zip("ℭℌℑℜℨ", "CHIRZ", strict=True)},
}
_COMMON |= {
    mark: rf"{{\usefont{{U}}{{{font}}}{{m}}{{n}}\symbol{{{slot}}}}}"
    for font, slots in _SLOTS.items()
    for mark, slot in slots.items()
    if mark != " "
}
_COMMON |= {"≴": r"\rlap{\,/}" + _COMMON["≲"], "≵": r"\rlap{\,/}" + _COMMON["≳"]}
_COMBINING = "\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0323\u0327"
_ACCENTS = dict(zip(_COMBINING, "`'^~=u.\"rHvdc", strict=True))

# pylatexenc knows more than these blocks, but through packages that a paper may not load.
_BLOCKS = ((0xA1, 0x17F), (0x391, 0x3C9), (0x2010, 0x22FF), (0x25A0, 0x27FE))
_NEEDS_A_PACKAGE = "ŉΐℋℐℒℛℬℰℱℳ⅓⅔⅕⅖⅗⅘⅙⅚⅛⅜⅝⅞↜↝⇅⇵∟∯∰∱∻∾≆≋≌≙≛≸≹⊧⊨⊫⊶⊷⊹⊾⋘⋙⋨⋰♩♭♮♯"
_NEEDS_T1 = "«»ÐÞðþĄąĐđĘęĮįŊŋŲų‚„‹›"

_SPECIAL = re.compile(r"[^A-Za-z0-9 .:;!?()\[\]/+=*@]")
_LIGATURE = re.compile(r"([-,'])(?=\1)")
_OPENING_QUOTE = re.compile(r"(?<![^ (\[])'(?=\w[^']*'(?!\w))")
_STAND_IN = re.compile(r"\{\[U\+([0-9A-F]{4,6})\]\}")


def latex(words: Words) -> str:
    result = ""
    for face, spans in with_powers(words).by_face():
        # Plain neighbours are escaped together, since a quote depends on what stands beside it.
        body = plain = ""
        for span in spans:
            if span.notation or span.raw:
                body += escape_latex(plain) + _marked(span)
                plain = ""
            else:
                plain += span.plain
        body += escape_latex(plain)
        result += rf"\{_FACES[face]}{{{body}}}" if face else body
    return result


@lru_cache(maxsize=2**12)
def escape_latex(text: str) -> str:
    """A character that pdflatex cannot print becomes its code point, as in `[U+6A21]`."""
    return _SPECIAL.sub(_escaped, unicodedata.normalize("NFC", text))


def _escaped(found: re.Match[str]) -> str:
    text, i, character = found.string, found.start(), found[0]
    if character == '"':
        return "``" if i == 0 or text[i - 1] in " ([" else "''"
    if _OPENING_QUOTE.match(text, i):
        return "`"
    return _character(character) + ("{}" if _LIGATURE.match(text, i) else "")


def unprintable(latex: str) -> str:
    """The characters that `escape_latex` had to replace in making `latex`."""
    return "".join(dict.fromkeys(chr(int(code, 16)) for code in _STAND_IN.findall(latex)))


def _marked(span: Span) -> str:
    plain = span.plain
    if span.raw and (raw := dict(span.raw).get("latex")) is not None:
        return raw
    match span.notation:
        case "number":
            return plain.translate(_IN_NUMBERS).replace("$$", "")
        case "spread":
            return plain.replace(" ± ", r"\,$\pm$\,")
        case "distances":
            above, below = plain.strip().split("/")
            return rf"\,$^{{{above}}}_{{{below}}}$"
        case "power":
            return rf"$\times$10\textsuperscript{{{span.target.translate(_IN_NUMBERS)}}}"
        case "symbol" if plain in _SYMBOLS or plain.isascii():
            return f"${_SYMBOLS.get(plain, plain)}$"
        case "relation":
            return f"~${plain[1:-1]}$~"
        case "sign" if plain in _SIGNS:
            return _SIGNS[plain]
        case "unbroken":
            return escape_latex(plain).replace(" ", "~")
        case "reference":
            return rf"\ref{{{span.target}}}"
        case "citation":
            return rf"~\cite{{{span.target}}}"
        case _:
            return escape_latex(plain)


@cache
def _character(character: str) -> str:
    if character.isascii():
        return _ASCII.get(character, character)
    if character in _COMMON:
        return _COMMON[character]
    if unicodedata.category(character) == "Cf" or "\ufe00" <= character <= "\ufe0f":
        return ""
    if command := _command(character):
        encoding = r"\fontencoding{T1}\selectfont" if character in _NEEDS_T1 else ""
        math = re.fullmatch(r"\\ensuremath\{(.*)\}", command)
        return f"${math[1]}$" if math else f"{{{encoding}{command}}}"
    return _accented(character) or f"{{[U+{ord(character):04X}]}}"


def _command(character: str) -> str | None:
    from pylatexenc.latexencode import get_builtin_uni2latex_dict

    code = ord(character)
    if character in _NEEDS_A_PACKAGE or not any(low <= code <= high for low, high in _BLOCKS):
        return None
    command: str | None = get_builtin_uni2latex_dict().get(code)
    return command


def _accented(character: str) -> str | None:
    """A Latin letter under accents that LaTeX has, or a wide or small form of ASCII."""
    decomposed = unicodedata.normalize("NFKD", character)
    base, marks = decomposed[0], decomposed[1:]
    if decomposed.isascii():
        return escape_latex(decomposed)
    if not (base.isascii() and base.isalpha() and all(mark in _ACCENTS for mark in marks)):
        return None
    for mark in marks:
        base = f"\\{_ACCENTS[mark]}{{{base}}}"
    return base
