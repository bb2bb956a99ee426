"""A source as sentences, with the place of each word in them."""

import math
import re
from collections import Counter
from collections.abc import Iterable
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from trulens_jury.jurors.local.notation import in_words
from trulens_jury.jurors.local.records import switches, text_and_records, written_out
from trulens_jury.jurors.local.terms import content_terms, key_words
from trulens_jury.jurors.local.text import sentences

# A source of no more characters than this is read whole.
SHORT_SOURCE = 300

_LETTERS = re.compile(r"[^\W\d_]+")
_HYPHENATED = re.compile(r"\b([^\W\d_]+)-([^\W\d_]+)\b")
_PASSAGE_LABEL = re.compile(r"^passage \d+:", re.IGNORECASE | re.MULTILINE)


class EmptyField(NamedTuple):
    """A field of a record that is false or null, and that nothing else in the source speaks of."""

    key: str
    terms: set[str]
    is_false: bool

    def is_among(self, terms: set[str]) -> bool:
        compound = content_terms("".join(self.key.split()[-2:]))
        return self.terms <= terms or compound <= terms


class Source:
    def __init__(self, texts: list[str]) -> None:
        parts = [part for text in texts for part in text_and_records(text)]
        self.records = [part for part in parts if not isinstance(part, str)]
        self.sentences = sentences(
            in_words(_PASSAGE_LABEL.sub("", part)) if isinstance(part, str) else written_out(part)
            for part in parts
        )
        self.is_short = sum(map(len, self.sentences)) <= SHORT_SOURCE
        self._wordings = set(map(_wording, self.sentences))
        # For each sentence, the first that is the same but for a step's number before it.
        unnumbered = [sentence.lstrip("0123456789 ") for sentence in self.sentences]
        firsts = {text: number for number, text in reversed(list(enumerate(unnumbered)))}
        self.first_uses = np.array([firsts[text] for text in unnumbered])
        # term -> sentence -> its positions among that sentence's key words
        self.places: dict[str, dict[int, list[int]]] = {}
        self._compounds: dict[str, str] = {}
        spellings = set()
        for number, sentence in enumerate(self.sentences):
            spellings.update(_LETTERS.findall(sentence)[1:])
            used = key_words(sentence)
            for position, (_, term) in enumerate(used):
                self.places.setdefault(term, {}).setdefault(number, []).append(position)
            for left, right in pairwise(each.word.lower() for each in used):
                if left != "not":
                    self._compounds[left + right] = f"{left} {right}"
        self.names = {
            word.lower(): word
            for word in sorted(spellings)
            if word.lower() not in spellings and key_words(word)
        }
        self.empty_fields = self._empty_fields()

    def closest(self, claim: str) -> str:
        return self.sentences[int(self.shared(content_terms(claim)).argmax())]

    def speaks_of(self, heading: str) -> bool:
        terms = content_terms(heading)
        return 2 * len(terms & self.places.keys()) > len(terms)

    def has_sentence(self, claim: str) -> bool:
        return _wording(claim) in self._wordings

    def share_in_one_sentence(self, terms: set[str]) -> float:
        found = Counter(number for term in terms for number in self.places.get(term, ()))
        return max(found.values(), default=0) / (len(terms) or 1)

    def has_in_a_row(self, first: str, *others: str) -> bool:
        """Whether a sentence has these terms as one key word after another."""
        return any(
            all(
                position in self.places.get(term, {}).get(number, ())
                for position, term in enumerate(others, start + 1)
            )
            for number, starts in self.places.get(first, {}).items()
            for start in starts
        )

    def shared(self, terms: Iterable[str]) -> NDArray[np.float64]:
        """For each sentence, the summed rarity of the terms that it has."""
        weights = np.zeros(len(self.sentences))
        for term in sorted(terms):
            weights[list(self.places.get(term, ()))] += self.rarity(term)
        return weights

    def rarity(self, term: str) -> float:
        return math.log(1 + len(self.sentences) / max(len(self.places.get(term, ())), 1))

    def recased(self, claim: str) -> str:
        """The models read "Ottawa" better than "ottawa"."""
        claim = _LETTERS.sub(lambda word: self.names.get(word[0], word[0]), claim)
        return re.sub(r"\bi\b", "I", claim)

    def respelled(self, claim: str) -> str:
        """The claim with "Wi-Fi" or "takeout" as the source's "WiFi" or "take out"."""

        def joined(pair: re.Match[str]) -> str:
            is_known = not self._has(pair[0]) and self._has(pair[1] + pair[2])
            return pair[1] + pair[2] if is_known else pair[0]

        def parted(word: re.Match[str]) -> str:
            return word[0] if self._has(word[0]) else self._compounds.get(word[0].lower(), word[0])

        return _LETTERS.sub(parted, _HYPHENATED.sub(joined, in_words(claim)))

    def _has(self, text: str) -> bool:
        return content_terms(text) <= self.places.keys()

    def _empty_fields(self) -> list[EmptyField]:
        fields = [(key, content_terms(key), value) for key, value in switches(self.records)]
        # A word that many keys have, as in "allows_pets" and "allows_smoking", names none of them.
        uses = Counter(term for _, terms, _ in fields for term in terms)
        named = [(key, {t for t in terms if uses[t] == 1}, value) for key, terms, value in fields]
        return [
            EmptyField(key, terms, is_false=value is False)
            for key, terms, value in named
            # A false field is one of the source's sentences itself.
            if not value and any(len(self.places.get(t, ())) <= (value is False) for t in terms)
        ]


def _wording(sentence: str) -> str:
    return sentence.casefold().rstrip(".! ")
