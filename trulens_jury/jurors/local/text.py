"""Cutting text into pieces that a model can read, and into words that can be compared."""

import json
import re
import textwrap
import unicodedata
from collections.abc import Iterable, Mapping
from typing import Any

from trulens_jury.sentences import split_sentences

Text = str | Mapping[str, Any] | Iterable[Any]

LONGEST_QUOTE = 1400  # characters; enough for all that a model read at once
LONGEST_SENTENCE = 600  # characters; about 130 tokens of English

_LAST_LATIN_LETTER = "\u024f"
# Chinese, Japanese and Thai put no space between words, so each character counts as one.
_UNSPACED = "\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff"
_WORD = re.compile(rf"[{_UNSPACED}]|\d+(?:[.,]\d+)*|(?:[^\W\d_{_UNSPACED}]|[\u0900-\u0963])+")
# A heading is marked with a colon, as a line that leads into a list is.
_MARKDOWN = [
    (
        re.compile(r"^(?:#{1,6} (.{1,200}?)|\*\*([^*\n]{1,80}?)(?<![.!?])\*\*):?$", re.M),
        r"\n\1\2:\n",
    ),
    # So is a list item with others indented under it.
    (
        re.compile(r"^(( *)(?:[-*+]|\d{1,3}[.)]) .{1,80})(?<![.:!?])$(?=\n\2 +[-*+\d])", re.M),
        r"\1:",
    ),
    (re.compile(r"!?\[([^][\n]{1,200})\]\([^()\s]{1,500}\)"), r"\1"),
    (re.compile(r"(?<![\w*])(\*{1,3}|__)(?=[^\s*])([^*\n]{1,300}?)(?<=\S)\1(?![\w*])"), r"\2"),
]
# Data sets and older models write "it ' s 3 . 5 %", which the models read less well than prose.
_IS_TOKENISED = re.compile(r"\w [.,?!](?:\s|$)|\w ' [smt]\b")
_TOKENISED = [
    (re.compile(r" ?' ?(s|m|d|t|re|ve|ll)\b(?!')"), r"'\1"),
    (re.compile(r" n't\b"), "n't"),
    (re.compile(r"-lrb- ?|\( ", re.IGNORECASE), "("),
    (re.compile(r" ?-rrb-| \)", re.IGNORECASE), ")"),
    (re.compile(r"`` ?| ?''"), '"'),
    (re.compile(r"(?<=\d) (,) (?=\d{3}\b)"), r"\1"),
    (re.compile(r"(?<!\d{4})(?<=\d) (\.) (?=\d)"), r"\1"),
    (re.compile(r"(?<=\w) - (?=\w)"), "-"),
    (re.compile(r" ([.,;:!?%])(?=\s|$)"), r"\1"),
    (re.compile(r"([$£€]) (?=\d)"), r"\1"),
]


def chunks(text: Text, parameter: str) -> list[str]:
    """One text or record, or the (maybe nested) lists of them that a TruLens selector collects."""
    if isinstance(text, Mapping):
        return chunks(json.dumps(dict(text), ensure_ascii=False, default=str), parameter)
    if isinstance(text, str):
        # A tokenizer refuses half of a surrogate pair.
        whole = text.encode(errors="replace").decode()
        return [unicodedata.normalize("NFKC", whole).replace("’", "'")]
    if isinstance(text, Iterable) and not isinstance(text, bytes):
        return [chunk for part in text for chunk in chunks(part, parameter)]
    raise TypeError(f"{parameter} must be text or a list of texts, not {type(text).__name__}.")


def sentences(texts: Iterable[str]) -> list[str]:
    """Every sentence that holds a word, as prose. An overlong one comes in several pieces."""
    return [
        piece
        for text in texts
        for sentence in split_sentences(_as_prose(text))
        for piece in _pieces(" ".join(sentence.split()))
        if _WORD.search(piece)
    ]


def words(text: str) -> list[str]:
    return _WORD.findall(text)


def is_mostly_latin(text: str) -> bool:
    letters = [character for character in text if character.isalpha()]
    return 2 * sum(letter <= _LAST_LATIN_LETTER for letter in letters) >= len(letters)


def excerpt(text: str, limit: int = 300) -> str:
    text = " ".join(text.split())
    return f'"{text}"' if len(text) <= limit else f'"{text[:limit]}…"'


def _as_prose(text: str) -> str:
    for pattern, replacement in _MARKDOWN + (_TOKENISED if _IS_TOKENISED.search(text) else []):
        text = pattern.sub(replacement, text)
    return text


def _pieces(sentence: str) -> list[str]:
    if len(sentence) <= LONGEST_SENTENCE:
        return [sentence]
    return textwrap.wrap(sentence, LONGEST_SENTENCE // 2, break_on_hyphens=False)
