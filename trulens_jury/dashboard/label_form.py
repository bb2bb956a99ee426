"""The form in which a person labels one item. Its keys and its draft are in assets/form.js."""

import hashlib
import random
import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import streamlit as st
from markupsafe import Markup

from trulens_jury.dashboard.widgets import notice, scripted
from trulens_jury.reporting import setup
from trulens_jury.reporting.entries import Entry
from trulens_jury.reporting.markup import render
from trulens_jury.reporting.outcomes import label_mark
from trulens_jury.runs.reviewer import LabelConflictError, Reviewer, Task
from trulens_jury.runs.run import JuryRun
from trulens_jury.store.store import StoreError

# A line break in the middle of a sentence, as in a rubric's file. A narrow column wraps anew.
_WRAPPED = re.compile(r"(?<=.{70})\n(?=[^\W\d])(?![\w -]+:)")
_PLACES = ("First", "Second")


@dataclass
class LabelForm:
    run: JuryRun
    # Names the run and the kind of review, so that a draft for one is never saved for another.
    key: str
    task: Task
    # Takes the person's name.
    reviewer: Callable[[str], Reviewer]
    # The ratings that stand for the scores 0 and 1.
    scale: tuple[float, float]
    is_blind: bool = False
    # Whether a pair is shown with its second side first.
    is_swapped: bool = False
    is_done: bool = False
    is_skipped: bool = False
    _refusal: str = ""
    _answers: int = 0

    @classmethod
    def for_item(cls, run: JuryRun, key: str, item: Any) -> LabelForm:
        task = run.reviewer("").open(item)
        is_swapped = random.random() < 0.5
        return cls(run, key, task, run.reviewer, run.question.label_scale, is_swapped=is_swapped)

    def question(self, *, is_open: bool = True) -> Markup:
        asked = self.run.question
        given = {**self.run.arguments, **self.run.input(self.task.item)}
        details = [(title, _WRAPPED.sub(" ", text)) for title, text in asked.details(given)]
        answers = "Which is better?" if asked.sides else setup.answers(asked, self.scale)
        return render("asked", asked.title, answers, details, is_open)

    def as_shown(self, entry: Entry) -> Entry:
        """A pair's sides in this form's order. A blind label does not know which is which."""
        sides = entry.input.sides[:: -1 if self.is_swapped else 1]
        if self.is_blind:
            sides = [side._replace(name=place) for side, place in zip(sides, _PLACES, strict=False)]
        return entry._replace(input=entry.input._replace(sides=sides))

    def show(self, place: str) -> None:
        low, high = self.scale
        noun = "verdict" if self.run.question.verdicts else "score" if high == 1 else "rating"
        title = f"Your {noun}" if noun == "verdict" else f"Your {noun}, {low:g} to {high:g}"
        html = render("label_form", title, self._choices(), self.is_blind, place == "review")
        data = {"id": self._id, "html": html, "refusal": self._refusal, "answers": self._answers}
        key = f"jury-form-{place}"
        scripted("form", key=key, data=data, on_sent_change=partial(self._take, key, noun))

    @property
    def _id(self) -> str:
        return hashlib.sha256(ascii((self.key, self.task.item, self.scale)).encode()).hexdigest()[
            :16
        ]

    def _choices(self) -> list[tuple[str, str, str]]:
        """Each answer's value, words and key. There are none where the answer is typed."""
        question = self.run.question
        low, high = self.scale
        if not question.verdicts:
            is_short = high - low > 1 and {low, high} <= set(range(10))
            points = map(str, range(int(low), int(high) + 1)) if is_short else ()
            return [(point, point, point) for point in points]
        words = {verdict: verdict for verdict in question.verdicts}
        if question.sides:
            # The verdict for the first side scores lowest, and that for the second highest.
            first, *ties, second = sorted(words, key=question.verdicts.__getitem__)
            order = (second, first) if self.is_swapped else (first, second)
            names = _PLACES if self.is_blind else [verdict.upper() for verdict in order]
            words = {v: f"{name} is better" for v, name in zip(order, names, strict=True)}
            words |= {tie: tie for tie in ties}
        numbered = enumerate(words.items(), start=1)
        return [(value, said, str(key) if key < 10 else "") for key, (value, said) in numbered]

    def _take(self, key: str, noun: str) -> None:
        sent = st.session_state[key].get("sent")
        if not sent or sent["id"] != self._id or self.is_done:
            return
        self._answers += 1
        if sent["action"] == "skip":
            self.is_done = self.is_skipped = True
            return
        label, by, reason = (sent[name].strip() for name in ("label", "by", "reason"))
        needed = {f"your {noun}": label, "your name": by, "a reason": reason or self.is_blind}
        try:
            if missing := [name for name, given in needed.items() if not given]:
                raise ValueError(f"Give {' and '.join(missing)}.")
            self._save(label, by, reason)
        except (ValueError, StoreError) as error:
            self._refusal = f"Not saved. {error}"

    def _save(self, label: str, by: str, reason: str) -> None:
        reviewer = self.reviewer(by)
        if not self.run.question.verdicts:
            label = label.replace(",", ".")
        try:
            reviewer.save(
                self.task, label, reason, scale=None if self.scale == (0, 1) else self.scale
            )
        except LabelConflictError as conflict:
            self.task, theirs = reviewer.open(self.task.item), conflict.label
            raise ValueError(
                f"{theirs.by} has just settled this item as "
                f"{label_mark(self.run, theirs.label).text}: {theirs.reason}\n"
                "Save again to replace that. The history keeps both."
            ) from None
        said = next((words for value, words, _ in self._choices() if value == label), label)
        st.session_state["jury-saved"] = f"Saved for item {self.task.item}: {said}."
        st.session_state["jury-name"] = by
        self.is_done = True


def show_receipt() -> None:
    """Say what the last click saved."""
    place = st.container()
    if receipt := st.session_state.pop("jury-saved", None):
        with place:
            notice(receipt, "done")
