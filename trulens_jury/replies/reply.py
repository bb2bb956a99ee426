"""Tells what a judge says itself from what it only quotes.

1. A reply that is one JSON object, once thinking and a code fence are off, is the judge's own.
2. In any other reply, a value counts where it is plainly given: not inside quotation marks, a
   reported or supposed clause, or the middle of a sentence about a JSON object.
3. A value is not trusted by itself if the judged text also holds it in that form, or if it may be
   a part of the judge's thinking.
4. Where plain values differ, or none is trusted, there is no vote.
"""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice
from typing import Any

from trulens_jury.replies import phrases
from trulens_jury.replies.judged import JudgedText
from trulens_jury.replies.objects import JsonObject, json_objects
from trulens_jury.replies.text import plain, unwrapped
from trulens_jury.replies.thinking import last_closing_tag, without_thinking
from trulens_jury.replies.values import by_name, reasoning_of
from trulens_jury.votes import NoVoteError

_ANSWER_KEYS = ("confidence", "met")
_LOOK_BACK = 80
# Each is looked for in the judged text, so their number bounds the time.
_MOST_STATEMENTS = 200


@dataclass(frozen=True, slots=True)
class Statement:
    """One place where a reply plainly gives a value."""

    value: Any
    # Whether the judged text holds the same, so that it may be a copy.
    is_in_judged_text: bool
    # Whether a tag follows it that may end the judge's thinking, or may be a quotation.
    may_be_draft: bool
    # The text just before it.
    before: str
    # The JSON object that gives it, if one does.
    fields: dict[str, Any] = field(default_factory=dict)
    # Where it ends in the prose.
    end: int = 0

    @property
    def is_trusted(self) -> bool:
        return not (self.is_in_judged_text or self.may_be_draft)

    @property
    def is_quotation(self) -> bool:
        return self.is_in_judged_text and bool(phrases.INTRODUCED_AS_QUOTATION.search(self.before))


class ParsedReply:
    def __init__(self, reply: str, judged: Iterable[object]) -> None:
        self.judged = JudgedText(judged)
        self.text = unwrapped(without_thinking(reply, self.judged))
        if not self.text:
            raise NoVoteError("the reply is empty, or holds only thinking")
        self._objects = list(json_objects(self.text))
        self.prose = _prose(self.text, self._objects)
        if phrases.OPEN_FIELD.search(self.prose[-_LOOK_BACK:]):
            raise NoVoteError("the reply is cut off", "cut_off")
        self._drafts_end = last_closing_tag(self.prose)
        self._unquoted = phrases.NOT_ITS_WORD.sub(lambda found: "\0" * len(found[0]), self.prose)

    def in_json(self, *keys: str) -> list[Statement]:
        """What each object that stands by itself gives for the first of `keys` that it has."""
        statements, drafts_end = [], last_closing_tag(self.text)
        for found in self._objects:
            before = self.text[max(found.start - _LOOK_BACK, 0) : found.start]
            stands_alone = phrases.BEFORE_OWN_OBJECT.search(before) or (
                phrases.AFTER_OWN_OBJECT.match(self.text, found.end)
            )
            if not stands_alone or phrases.REPORTED.search(before) or phrases.QUOTES.search(before):
                continue
            for fields in _with_any(keys, found.fields):
                key = next(key for key in keys if key in by_name(fields))
                if repeated := found.repeated & {key, *_ANSWER_KEYS}:
                    raise NoVoteError(f"the reply gives more than one {min(repeated)}")
                value = by_name(fields)[key]
                is_own = fields is found.fields and found.end - found.start == len(self.text)
                is_held = not is_own and self._holds(key, value, fields)
                may_be_draft = found.end <= drafts_end
                statements.append(Statement(value, is_held, may_be_draft, before, fields))
        return [each for each in statements if not each.is_quotation]

    def in_prose(self, patterns: phrases.Patterns) -> list[Statement]:
        matches = (found for pattern in patterns for found in pattern.finditer(self.prose))
        statements = [self._statement(found) for found in islice(matches, _MOST_STATEMENTS + 1)]
        if len(statements) > _MOST_STATEMENTS:
            raise NoVoteError(f"the reply gives an answer over {_MOST_STATEMENTS} times")
        return [each for each in statements if each and not each.is_quotation]

    def agreed[Value](
        self, name: str, statements: Sequence[Statement], check: Callable[[Any], Value]
    ) -> Value:
        """The one value that the statements give, if any of them is trusted."""
        if not statements:
            is_refusal = phrases.REFUSES.search(self._unquoted)
            raise NoVoteError(
                f"no {name}{', but a refusal:' if is_refusal else ' in the reply'} "
                f"{self.text[:200]!r}",
                "refused" if is_refusal else "unreadable",
            )
        first, *others = (check(each.value) for each in statements)
        if any(other != first for other in others):
            raise NoVoteError(f"the reply gives more than one {name}")
        if not any(each.is_trusted for each in statements):
            raise NoVoteError(f"the reply's {name} cannot be told from one in the judged text")
        return first

    @property
    def declines_to_judge(self) -> bool:
        return phrases.DECLINES_TO_JUDGE.search(self._unquoted) is not None

    def _statement(self, found: re.Match[str]) -> Statement | None:
        label, value = found.groupdict().get("label"), found["value"].strip()
        start = found.start("label" if label else "value")
        before = self.prose[max(start - _LOOK_BACK, 0) : start]
        is_quoted = not self._unquoted[start : found.end("value")].strip("\0")
        is_supposed = re.search(r" (?:is|be)\b", found[0]) and phrases.SUPPOSED.search(before)
        if is_quoted or is_supposed or phrases.REPORTED.search(before):
            return None
        if label:
            is_held = self.judged.holds(self.prose[start : found.end("value")])
            is_held = is_held or self._holds(label, value, {})
            # Claims are numbered by us, so one that ends in "met" has no number in the text.
            if point := found.groupdict().get("point"):
                is_held = is_held or self.judged.holds_words(f"{point} {value}")
        else:
            # A reply that is a value and nothing else is what some prompts ask for.
            is_all = not re.search(r"\w", self.prose[:start] + self.prose[found.end("value") :])
            line = self.prose[start : start + 500].partition("\n")[0]
            is_held = not is_all and (
                self.judged.holds_line(line)
                or self.judged.holds_words(f"{value} confidence")
                or self.judged.holds(f"verdict {value}")
                or bool(phrases.INTRODUCED_AS_QUOTATION.search(before))
            )
        return Statement(value, is_held, start < self._drafts_end, before, end=found.end())

    def _holds(self, label: str, value: object, fields: dict[str, Any]) -> bool:
        # A value's first word or whole number is enough to find it by, in any form.
        word = "".join(re.findall(r"\d+|[^\W\d_]+", str(value))[:1])
        label = label.lower().removeprefix("final_")
        # "A rating of 4" is ordinary text, as in a review; "a verdict of safe" is not.
        links = ("", "is", "of") if label == "verdict" else ("", "is")
        is_held = any(self.judged.holds(f"{label} {link} {word}") for link in links) or (
            label == "verdict" and self.judged.holds_words(f"{word} confidence")
        )
        # Reasoning in the judge's own words shows that an object is no copy.
        return is_held and self.judged.holds_every_word(reasoning_of(by_name(fields)) or "")


def _with_any(keys: Sequence[str], fields: dict[str, Any]) -> Iterator[dict[str, Any]]:
    """The object if it has one of `keys`, or else those inside it: models wrap their answers."""
    if by_name(fields).keys() & keys:
        yield fields
    else:
        inner = (each for each in fields.values() if isinstance(each, dict))
        yield from (each for each in inner if by_name(each).keys() & keys)


def _prose(text: str, objects: list[JsonObject]) -> str:
    starts = [0, *(found.end for found in objects)]
    ends = [*(found.start for found in objects), len(text)]
    prose = plain("{}".join(text[start:end] for start, end in zip(starts, ends, strict=True)))
    is_one_quotation = prose.count('"') == 2 and prose[0] == prose[-1] == '"'
    return (prose[1:-1] if is_one_quotation else prose).strip()
