"""From a folder to a config that builds: each candidate is tried before it is offered."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import islice
from pathlib import Path

from truedigits.config.document import document_of
from truedigits.errors import InputError, Problem, count, listing, refusal
from truedigits.init.choices import Answer, Flags, Question, answer, merged
from truedigits.init.doubts import doubts
from truedigits.init.draft import SOURCE, TABLE, ConfigDraft
from truedigits.init.frame import FILE
from truedigits.init.joining import further_systems, joined
from truedigits.init.ranking import is_rival, is_too_large
from truedigits.init.readings import Folder, called
from truedigits.init.roles import Assignment
from truedigits.init.survey import survey
from truedigits.init.table import drafted
from truedigits.pipeline.direct import Outcome, read_sources, run_tables
from truedigits.pipeline.project import project_of

Ask = Callable[[Question], Answer | None]
"""Gives one of the answers, or None to leave the question in the config."""

_MOST_READINGS, _MOST_MENDS, _MOST_RIVALS = 6, 3, 3
_PINS = ("family", "score")
"""Internal choices that keep the draft's files and score, but leave the questions about them."""
_REMEDY = re.compile(r"`(missing|incomplete|ignore): \[?([^`\]]+)\]?`")
_MENDS = {
    "missing drop": "leave them out",
    "missing drop-own": "leave them out for that system",
    "missing 0": "count them as 0",
    "incomplete intersect": "use the items that all runs have",
}


@dataclass(frozen=True)
class Candidate:
    found: Assignment
    draft: ConfigDraft
    outcome: Outcome | None = None
    error: InputError | None = None
    further: tuple[Assignment, ...] = ()
    """Those of its other sources."""


def guess(folder: Path, root: Path, choices: Flags, ask: Ask | None) -> Candidate:
    """The likeliest config for a folder, with paths relative to `root`.

    Without `ask`, every question gets its recommended answer.
    """
    families = survey(folder, root, [root / "results/paper", root / "config"])
    search, settled = _Search(Folder(root, families)), set[str]()
    best = search.best(choices)
    left_open = list[Question]()
    while ask and best.outcome:
        waiting = [q for q in best.draft.questions if q.text not in settled]
        if not waiting:
            break
        question = search.with_sound_answers(waiting[0], choices, best)
        settled.add(question.text)
        if (given := ask(question)) is None:
            left_open.append(question)
        elif given is not question.answers[0]:
            choices = _after(given, choices, best.found)
            best = search.best(choices)
    asked = {each.text for each in best.draft.questions}
    if not ask:
        best.draft.notes += (f"{q.text} Taken: {q.answers[0].text}." for q in best.draft.questions)
    best.draft.open = [each for each in left_open if each.text in asked]
    return best


@dataclass
class _Search:
    folder: Folder
    _built: dict[str, Outcome | InputError] = field(default_factory=dict)
    """By the text of each config that was tried."""

    def best(self, choices: Flags) -> Candidate:
        """The likeliest candidate that builds, or else the likeliest one with its error."""
        readings = self.folder.readings(choices)
        failed: list[Candidate] = []
        for found in readings[:_MOST_READINGS]:
            if (candidate := self._mended(self._tried(found), _MOST_MENDS)).outcome:
                every = {flag: own for flag, own in choices.items() if flag not in _PINS}
                if "files" not in choices:
                    candidate = self._widened(
                        candidate, self.folder.readings(every) if every != choices else readings
                    )
                assert candidate.outcome
                warnings = candidate.outcome.presented.warnings
                candidate.draft.questions += doubts(candidate.found, warnings)
                self._note_others(candidate, readings, failed, is_settled="files" in choices)
                return candidate
            failed.append(candidate)
        return failed[0]

    def with_sound_answers(self, question: Question, choices: Flags, now: Candidate) -> Question:
        """The question without those answers with which the table would not build."""
        sound = [question.answers[0]]
        for each in question.answers[1:]:
            with suppress(InputError):
                found = self.folder.readings(_after(each, choices, now.found))[0]
                if self._mended(self._tried(found), _MOST_MENDS).outcome:
                    sound.append(each)
        return replace(question, answers=tuple(sound))

    def _tried(self, found: Assignment, draft: ConfigDraft | None = None) -> Candidate:
        draft = draft or drafted(found)
        if is_too_large(found):
            sizes = f"{count(found.frame.count(found.cell), 'cell')}, which is too many to try."
            remedy = "Say what its rows and columns are with `--rows`, `--columns` and `--item`."
            return Candidate(found, draft, error=refusal(f"this table has {sizes}", remedy))
        if (text := draft.text()) not in self._built:
            try:
                document = document_of(text.encode(errors="backslashreplace"), "")
                project = project_of(document, self.folder.root)
                self._built[text] = next(run_tables(project, read_sources(project)))
            except InputError as error:
                self._built[text] = error
        if isinstance(built := self._built[text], InputError):
            return Candidate(found, draft, error=built)
        return Candidate(found, draft, built)

    def _mended(self, candidate: Candidate, depth: int) -> Candidate:
        """Retry a failed candidate with the error's own remedy, or with another answer."""
        if candidate.error is None or not depth:
            return candidate
        for question, given in islice(_mends(candidate, candidate.error.problems), 2 * depth):
            choices = _after(given, candidate.found.choices, candidate.found)
            with suppress(InputError):
                again = self._tried(self.folder.readings(choices)[0])
                is_stuck = again.error and again.error.problems == candidate.error.problems
                if not is_stuck and (mended := self._mended(again, depth - 1)).outcome:
                    others = (each for each in question.answers if each is not given)
                    mended.draft.questions.append(replace(question, answers=(given, *others)))
                    return mended
        return candidate

    def _widened(self, best: Candidate, readings: list[Assignment]) -> Candidate:
        """The candidate with a source for each family that holds further systems."""
        added = []
        for other in islice(further_systems(best.found, readings), _MOST_RIVALS):
            if (wider := self._tried(best.found, joined(best.draft, other))).outcome:
                best = replace(wider, further=(*best.further, other))
                added += other.frame.values(FILE)[:1]
        if added:
            text = f"{listing(added)} and the like hold further systems. Are they in the table?"
            alone = answer("no", files=best.found.records.family.paths[0])
            question = Question(text, (Answer("yes", {}), alone), (*TABLE, "source"))
            best.draft.questions.append(question)
        return best

    def _note_others(
        self,
        best: Candidate,
        readings: list[Assignment],
        failed: list[Candidate],
        *,
        is_settled: bool,
    ) -> None:
        """Name the unused files in a note, and ask if some are as likely to be the results."""
        draft = best.draft
        read = {path for each in (best.found, *best.further) for path in each.records.family.paths}
        by_file = {each.records.family.paths[0]: each for each in readings[::-1]}
        others = [each for each in readings if each in by_file.values()]
        others = [each for each in others if read.isdisjoint(each.records.family.paths)]
        if unused := [p for each in self.folder.families for p in each.paths if p not in read]:
            examples = dict.fromkeys(
                [*(each.records.family.paths[0] for each in others), unused[0]]
            )
            files = count(len(unused), "file")
            draft.notes.append(f"Not used: {files}, such as {listing([*examples][:3])}.")
        rivals = [each for each in others if is_rival(each, best.found)]
        is_lone = best.found.frame.count(best.found.cell) < 2 and others
        text = "Other files hold results too."
        if failed and (error := failed[0].error):
            text = f"A likelier reading does not build: {_said(error.problems[0])}"
            draft.notes.append(text)
        if failed or ((rivals or is_lone) and not is_settled):
            offered = [best.found, *(rivals or others)[:_MOST_RIVALS]]
            answers = (answer(_described(o), files=o.records.family.paths[0]) for o in offered)
            draft.questions.insert(
                0, Question(f"{text} Which are the results?", (*answers,), ("files",))
            )


def _after(given: Answer, choices: Flags, now: Assignment) -> Flags:
    """The choices after an answer. They keep the draft's files and score, which it was about."""
    pinned = dict(zip(_PINS, [now.records.family.paths[:1], (called(now.measure),)], strict=True))
    free = {flag: own for flag, own in choices.items() if flag not in _PINS}
    return merged(free if "files" in given.choices else free | pinned, given.choices)


def _said(problem: Problem) -> str:
    return f"{problem.file}: {problem.message}" if problem.file else problem.message


def _mends(candidate: Candidate, problems: Sequence[Problem]) -> Iterator[tuple[Question, Answer]]:
    """The answers that may make a failed candidate build, each with its question."""
    found, draft, said = candidate.found, candidate.draft, _said(problems[0])
    remedies = dict.fromkeys(_REMEDY.findall(problems[0].remedy or ""))
    answers = [
        answer(_MENDS.get(f"{key} {value}", f"pool over `{value}`"), **{key: value})
        for key, value in remedies
        if key == "ignore" or (key not in found.choices and f"{key} {value}" in _MENDS)
        if found.of("item") or value not in ("0", "drop-own")
    ]
    if ("incomplete", "fill") in remedies:  # Its `missing` does nothing alone.
        answers = [each for each in answers if "missing" not in each.choices]
        answers.append(answer("count what is absent as 0", incomplete="fill", missing="0"))
    answers.sort(key=lambda each: ("drop-own",) not in each.choices.values())
    if said.partition(": ")[2].startswith("duplicate result") and "select" not in found.choices:
        if "item" in found.keys:
            answers.append(answer("count each row as a test case", item="row"))
        answers.append(answer("take the last in each file", select="last"))
    files = sorted({problem.file or "" for problem in problems})
    if all(files) and len(files) <= len(found.records.family.paths) / 5:
        answers.append(Answer(f"leave out {listing(files, 3)}", {"without": (*files,)}))
    for given in answers[:3]:
        yield Question(f"{said} What now?", tuple(answers), (*SOURCE, *given.choices)), given
    if "metric" not in found.choices and draft.get((*TABLE, "metrics"))[1:]:
        alone = answer(f"`{called(found.measure)}`", metric=called(found.measure))
        text = "Not all the scores can be read. Which do you report?"
        yield Question(text, (alone,), (*TABLE, "metrics")), alone
    for question in draft.questions:
        yield from ((question, each) for each in question.answers[1:2])


def _described(found: Assignment) -> str:
    paths = found.records.family.paths
    more = f" and {len(paths) - 1:,} more like it" * (len(paths) > 1)
    return f"`{called(found.measure)}` in `{paths[0]}`{more}"
