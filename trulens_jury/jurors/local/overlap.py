"""How far a claim's wording can be traced to the source, with no model."""

import math
import re
from itertools import pairwise
from typing import NamedTuple

from trulens_jury.jurors.local.source import Source
from trulens_jury.jurors.local.terms import NEGATION, KeyWord, key_words, terms_and_compounds

# A third wrong number or name adds nothing to the case against a claim.
MOST_COUNTED = 2
# The share of its key words that a claim has from one sentence, if it all but repeats that one.
NEAR_COPY = 0.75

_ENDS_A_DENIAL = re.compile(r"\b(?:but|while|although|however)\b|;")
_DENIALS = {"without", "lack", "lacks"}
_DENIED_AFTERWARDS = re.compile(
    r"\b(?:is|are|was|were)(?:n't| not| unavailable| false)|: (?i:no|false)\b"
)


class Trace(NamedTuple):
    """The key words of a claim, and those of them that the source does not bear out."""

    claim: str
    used: list[KeyWord]
    absent: list[KeyWord]
    conflicts: list[str]

    @property
    def mostly_new(self) -> float:
        """Near 0 for a rewording, and 1 where the source has none of the words."""
        return (len(self.absent) / (len(self.used) or 1)) ** 2

    @property
    def signals(self) -> dict[str, float]:
        numbers = [word for word, term in self.absent if term[0].isdigit()]
        names = [w for w, _ in self.absent if w[0].isupper() and not self.claim.startswith(w)]
        return {
            # Any rewording brings in a few words of its own, and more in a longer sentence.
            "new_words": len(self.absent) / math.sqrt(len(self.used) + 1),
            "mostly_new": self.mostly_new,
            "new_numbers": min(len(numbers), MOST_COUNTED),
            "new_names": min(len(names), MOST_COUNTED),
            "conflicts": bool(self.conflicts),
        }

    def __str__(self) -> str:
        faults = {
            "Not in the source": [each.word for each in self.absent],
            "At odds with the source": self.conflicts,
        }
        return " ".join(f"{fault}: {', '.join(words)}." for fault, words in faults.items() if words)


def trace(claim: str, source: Source) -> Trace:
    used = key_words(claim)
    absent = {each.term: each for each in used if each.term not in source.places}
    conflicts = _denied(used, source) + _empty_fields(claim, source)
    return Trace(claim, used, list(absent.values()), conflicts)


def _denied(used: list[KeyWord], source: Source) -> list[str]:
    """Where the claim has "found guilty" and the source only "found not guilty", or the reverse."""

    def has_only(wording: tuple[str, ...], other: tuple[str, ...]) -> bool:
        return source.has_in_a_row(*wording) and not source.has_in_a_row(*other)

    terms = {each.term for each in used}
    # In prose, two words can meet by chance in a sentence about something else.
    is_near_copy = source.share_in_one_sentence(terms - {NEGATION}) >= NEAR_COPY
    if NEGATION in terms:
        return [
            f"{between.word} {right.word}"
            for left, between, right in zip(used, used[1:], used[2:], strict=False)
            if is_near_copy
            and between.term == NEGATION
            and has_only((left.term, right.term), (left.term, NEGATION, right.term))
        ]
    return [
        right.word
        for left, right in pairwise(used)
        if (is_near_copy or source.records)
        and has_only((left.term, NEGATION, right.term), (left.term, right.term))
    ]


def _empty_fields(claim: str, source: Source) -> list[str]:
    """The false fields that the claim affirms, and the null ones that it speaks of at all."""
    said, affirmed = set(), set()
    for clause in _ENDS_A_DENIAL.split(claim):
        used = key_words(clause)
        said |= terms_and_compounds(used)
        is_denial = [term == NEGATION or word.lower() in _DENIALS for word, term in used]
        # "No pets" denies what follows it, and "pets are not allowed" what comes before.
        if not _DENIED_AFTERWARDS.search(clause):
            affirmed |= terms_and_compounds(used[: [*is_denial, True].index(True)])
    return [
        field.key
        for field in source.empty_fields
        if field.is_among(affirmed if field.is_false else said)
    ]
