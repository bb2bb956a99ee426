"""Words reduced to terms, so that "Founded" matches "founding" and "two" matches "2"."""

import re
from functools import cache, lru_cache
from itertools import pairwise
from typing import Any, NamedTuple

from trulens_jury.calls.clock import off_the_clock
from trulens_jury.jurors.local.text import words

NEGATION = "not"

_FUNCTION_WORDS = """
    a an the this that these those there here it its he him his she her they them their we us our
    you your i me my who whom whose which what when where why how am is are was were be been being
    do does did have has had having will would shall should can could may might must and or but so
    if then than as because while of in on at to for from by with about into over also too very
    really just some any such s m d re ve ll yes
"""
_NEGATIONS = "no not never nothing none nobody neither nor"
_NUMBERS = """
    zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen
    sixteen seventeen eighteen nineteen twenty
"""
_SKIPPED = frozenset(_FUNCTION_WORDS.split())
_SYNONYMS = dict.fromkeys(_NEGATIONS.split(), NEGATION) | {
    # "One" is more often a pronoun than a number.
    word: str(number)
    for number, word in enumerate(_NUMBERS.split())
    if number != 1
}
_IDLE_ZEROS = re.compile(r"^0+(?=\d)|\.0+$")
_ORDINAL_ENDING = re.compile(r"(?<=\d)(?:st|nd|rd|th)\b")
_CONTRACTED_NOT = re.compile(r"\b(?:can't|cannot|won't)|n't\b", re.IGNORECASE)


class KeyWord(NamedTuple):
    word: str
    term: str


def key_words(text: str) -> list[KeyWord]:
    """The words that carry meaning, in order."""
    return [
        KeyWord(word, _term(word))
        for word in words(_ORDINAL_ENDING.sub("", _CONTRACTED_NOT.sub(" not", text)))
        if word.casefold() not in _SKIPPED
    ]


def content_terms(text: str) -> set[str]:
    return {each.term for each in key_words(text)}


def terms_and_compounds(used: list[KeyWord]) -> set[str]:
    """With each two neighbours as one word too, so that "Wi-Fi" matches "WiFi"."""
    compounds = {_term(left.word + right.word) for left, right in pairwise(used)}
    return {each.term for each in used} | compounds


@lru_cache(maxsize=50_000)
def _term(word: str) -> str:
    word = word.casefold()
    if word[0].isdigit():
        return _IDLE_ZEROS.sub("", word.replace(",", ""))
    return _SYNONYMS.get(word) or str(_stemmer().stem(word))


@cache
def _stemmer() -> Any:
    with off_the_clock():  # NLTK takes seconds to import.
        from nltk.stem.snowball import EnglishStemmer

    return EnglishStemmer()
