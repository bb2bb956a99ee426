"""Structured data as plain sentences, which the models read far better than JSON."""

import ast
import json
import re
from collections.abc import Iterator, Mapping
from itertools import accumulate, groupby
from typing import Any

from trulens_jury.jurors.local.notation import field_in_words

# A record with more text than this is written field by field, so that each can be evidence.
LONGEST_LINE = 300  # characters
# Data that is nested more deeply is read as text.
DEEPEST = 50

_BRACKET = re.compile(r"[][{}]")
_FENCED = re.compile(r"```\w*\n(.*)```", re.DOTALL)
_FENCE_OR_LINE = re.compile(r"```json\n[^`]*```|.+\n?|\n")
_KEY_WORD_BREAK = re.compile(r"_|(?<=[a-z]{2})(?=[A-Z][a-z])")


def text_and_records(text: str) -> Iterator[Any]:
    """The runs of prose in `text`, and the data of any JSON or printed Python between them.

    A record is the whole text, a fenced block or a line.
    """
    parts = [text] if _parsed(text) is not None else _FENCE_OR_LINE.findall(text)
    read = ((part, _parsed(part)) for part in parts)
    for is_prose, run in groupby(read, lambda each: each[1] is None):
        if is_prose:
            yield "".join(part for part, _ in run)
        else:
            yield from (data for _, data in run)


def switches(data: object) -> Iterator[tuple[str, bool | None]]:
    """Each field that is true, false or null, with its key in words."""
    if isinstance(data, Mapping):
        for key, value in _fields(data):
            if value is None or isinstance(value, bool):
                yield key, value
            yield from switches(value)
    elif isinstance(data, list | tuple):
        for each in data:
            yield from switches(each)


def written_out(data: object) -> str:
    """A paragraph for each fact. A null says nothing, and so is left out."""
    return "\n\n".join(line if line[-1] in ".!?" else f"{line}." for line in _lines("", data))


def _parsed(text: str) -> object:
    text = text.strip()
    if fenced := _FENCED.fullmatch(text):
        text = fenced[1].strip()
    # Not "[1]", which is a citation.
    if text.startswith(("{", "[")) and ('"' in text or "'" in text) and _depth(text) <= DEEPEST:
        for parse in (json.loads, ast.literal_eval):
            try:
                return parse(text)
            except ValueError, SyntaxError, TypeError, RecursionError, MemoryError:
                continue
    return None


def _depth(text: str) -> int:
    return max(accumulate(1 if bracket in "[{" else -1 for bracket in _BRACKET.findall(text)))


def _lines(label: str, value: object) -> Iterator[str]:
    if isinstance(value, Mapping):
        yield from _together(label, [line for field in _fields(value) for line in _lines(*field)])
    elif isinstance(value, list | tuple):
        items = [line for each in value for line in _lines("", each)]
        # Records that are joined would seem to share their fields.
        has_records = any(isinstance(each, Mapping) for each in value)
        yield from items if has_records else _together(label, items)
    elif isinstance(value, bool) and label:
        yield f"has {label}" if value else f"no {label}"
    elif value is not None and str(value).strip():
        yield _labelled(*field_in_words(label, value))


def _together(label: str, lines: list[str]) -> list[str]:
    joined = ", ".join(lines)
    return [_labelled(label, joined)] if 0 < len(joined) <= LONGEST_LINE else lines


def _labelled(label: str, text: str) -> str:
    return f"{label}: {text}" if label else text


def _fields(record: Mapping[Any, object]) -> Iterator[tuple[str, object]]:
    """Each key in words, with its value. Neighbours with the same text share one field."""
    for _, run in groupby(record, lambda key: record[key] if type(record[key]) is str else [key]):
        keys = list(run)
        yield ", ".join(_KEY_WORD_BREAK.sub(" ", str(key)) for key in keys), record[keys[0]]
