from contextlib import suppress
from random import Random

import pytest

from benchmarks.audit.printing import typed
from benchmarks.audit.tables import FAMILIES
from truedigits.audit.fix import patches
from truedigits.audit.report import as_lines
from truedigits.audit.run import audit
from truedigits.audit.sizes import GivenSizes
from truedigits.errors import InputError

COMMANDS = r"""
    \\ \begin \end \begin{tabular} \end{table} \def \let \input \iffalse \else \fi \caption \SI
    \multirow{-9}{*} \multicolumn{0} \endhead \newcommand \textbf #1
"""
PIECES = [
    *"{}[]()$&%#_^~|*<>\"';,.-+±0/\\\n\r\t ²٣−",
    *COMMANDS.split(),
    *["1e99", "1e-99", "0.0", "-0", "10^-3", "(0/0)", "[1, 0]", "N = 0", "0 seeds", "9" * 30],
    *["<td rowspan=3>", "</table>", "<table>", "&#0;", "<![", "\n\n", "Avg", "Δ", "SD", "95% CI"],
    *[" t(0) = 1, p = 0.1", " F(1, 0) = 0", " d_z = 0.0, n = 2, p < 1", " by 0, 99% CI [0, 0]"],
]


def mutated(seed):
    rng = Random(seed)
    file = typed(rng.choice(FAMILIES)(rng).sheet, rng)
    text = "\n".join(file.lines)
    for _ in range(rng.randint(1, 12)):
        at = rng.randrange(len(text) + 1)
        text = text[:at] + rng.choice(PIECES) + text[at + rng.choice([0, 0, 1, 4, 40]) :]
    return text, file.suffix


@pytest.mark.parametrize("first", range(0, 150, 50))
def test_damaged_files_get_a_report_or_a_refusal(tmp_path, first):
    reports = 0
    for seed in range(first, first + 50):
        text, suffix = mutated(seed)
        path = tmp_path / f"{seed}{suffix}"
        path.write_bytes(text.encode())
        with suppress(InputError):
            report = audit([path], GivenSizes(n=500))
            reports += bool(list(as_lines(report)))
            for finding in report.findings:
                assert 1 <= finding.place.line <= len(text.splitlines())
            for patch in patches(report):
                assert skeleton(patch.text) == skeleton(text)
    assert reports > 30


def skeleton(text):
    return [char for char in text if not (char.isdecimal() or char in ".,")]
