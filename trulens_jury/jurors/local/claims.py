"""Finding what a statement asserts, apart from its small talk."""

import re
from functools import cache
from typing import NamedTuple

from trulens_jury.jurors.local.framing import unframed, without_gaps
from trulens_jury.jurors.local.terms import content_terms

# Lead-ins that say how sure the speaker is, or where a fact is from. The fact follows them.
_LEAD_IN = re.compile(
    r"""(?:(?:
        (?:yes|yeah|yep|no|well|oh|wow|sure|ok|okay|certainly|of\ course|actually),
      | (?:however|additionally|also|furthermore|moreover|overall|therefore|finally|unfortunately
          | in\ (?:summary|conclusion|addition|short)),
      | (?:please\ )?note(?::|\ that)
      | it(?:'s|\ is)\ (?:important\ to\ note|worth\ noting|clear)\ that
      | (?:yes|yeah|no|well|oh)(?=\ (?:i|it|they)\b)
      | i(?:'?m|'ve|\ (?:am|have|do|did))?(?:n't|\ not|\ never|\ sorry)\b[^,.\d]{0,50}?,?\ but
      | (?:i(?:'ve|\ do)?\ (?:know|think|believe|hear|heard|remember)|i'm\ sure|did\ you\ know)
            (?:\ that)?(?!\ (?:of|about)\b)
    )\ )+""",
    re.IGNORECASE | re.VERBOSE,
)
# The speaker's tastes and feelings. "I have booked it" and "I am happy to book it" are claims.
_FEELING = re.compile(
    r"""\bmy\ (?:\w+\ )?favou?rites?\b
      | ^i(?:'d|\ would|\ do|\ don't|\ do\ not)?\ (?:\w+ly\ |also\ )?
            (?:love|like|enjoy|hope|agree|wish|apologi[sz]e)\b(?!\ (?:that|how)\b)
      | ^i(?:'m|\ am)\ (?:not\ )?(?:so\ |really\ |a\ )?
            (?:(?:glad|happy)(?!\ to\b)|sorry|sure|(?:big\ |huge\ )?fan)\b
      | ^i(?:'ve|\ have)\ (?:never|always|heard)\b
      | ^i\ did(?:n't|\ not)\ know\ that\W*$
    """,
    re.IGNORECASE | re.VERBOSE,
)
_ABSTENTION = re.compile(
    r"""(?:sorry,\ )?i
        (?:\ (?:do|could|can)(?:n?'t|\ ?not)|(?:'m|\ am)\ unable\ to)
        \ (?:know|find|answer|have\ (?:\w+\ )?information)\b""",
    re.IGNORECASE | re.VERBOSE,
)
# What a sentence goes on to say in these ways may be a fact.
_GOES_ON = re.compile(r"\d|[;:—]| - |, (?!I )|\b(?:but|because|since|which|and (?:it|they|the))\b")
_FIRST_PERSON = re.compile(r"(?:^|(?:,|\b[a-z]+) )[Ii][' ]|\b(?:^My|my|me)\b")
_NEW_SUBJECT = re.compile(r"(?:,|\b(?:that|and|but)) (?=(?:the|it|they|there)\b)")
_LISTENER = re.compile(r"\byour?\b")
_THANKS = re.compile(r"thank(?:s| you) for\b", re.IGNORECASE)
_ANNOUNCEMENT = re.compile(
    r"^(?:here's|here is|here are|below)\b|\bthese (?:\w+ )?steps:|\bthe following \w+:",
    re.IGNORECASE,
)
_REFERENCES = re.compile(r"[(\[]?(?:sources?|references?|citations?):", re.IGNORECASE)
_LONGEST_HEADING = 6  # key words
_LONGEST_SUBJECT = 3  # key words
_LONGEST_POINT = 8  # words
_COURTESY = """
    hello hi thanks thank welcome please sorry sure certainly course ok okay yeah oh wow haha great
    good nice cool awesome amazing interesting exactly question ask help happy glad let know need
    else anything further think hear heard see agree right true love answer point choice
    hope idea makes sense sounds fun summary information details other day news
"""


class Assertion(NamedTuple):
    text: str
    # Small talk, or the line before a list: a source may conflict with it, but will seldom say it.
    is_aside: bool
    # What a short claim stands under. "- $9 a month" says little without it.
    heading: str = ""


def assertions(said: list[str]) -> list[Assertion]:
    """What the sentences assert, without repeats. If that seems to be nothing, all of them."""
    asserted, heading = [], ""
    for sentence in said:
        if sentence.endswith(":"):
            heading = _plain(sentence) if len(content_terms(sentence)) <= _LONGEST_SUBJECT else ""
        is_listed_reference = _REFERENCES.fullmatch(heading) and not sentence.endswith(".")
        if is_listed_reference or _REFERENCES.match(sentence):
            continue
        if claim := _asserted(sentence):
            is_short = len(claim.split()) <= _LONGEST_POINT and not claim.endswith(":")
            asserted.append(Assertion(claim, _is_aside(claim), heading if is_short else ""))
    return list(dict.fromkeys(asserted or (Assertion(sentence, True) for sentence in said)))


def abstains(said: list[str]) -> bool:
    """Whether all that is said is "I don't know" or "the source does not say", and courtesies."""
    rest = [_without_lead_in(sentence) for sentence in said if not _is_courtesy(sentence)]
    return bool(rest) and all(
        _is_abstention(_plain(each)) or _is_courtesy(without_gaps(each)) for each in rest
    )


def _asserted(sentence: str) -> str | None:
    claim = _plain(without_gaps(_without_lead_in(sentence)))
    asks = claim.endswith("?") and not sentence.lower().startswith("did you know")
    is_feeling = _FEELING.search(claim) and not _GOES_ON.search(claim)
    if asks or is_feeling or _is_heading(claim) or _is_abstention(claim) or _is_courtesy(claim):
        return None
    return claim


def _plain(sentence: str) -> str:
    return _without_lead_in(unframed(sentence))


def _without_lead_in(sentence: str) -> str:
    lead_in = _LEAD_IN.match(sentence)
    return sentence[lead_in.end() :] if lead_in else sentence


def _is_heading(claim: str) -> bool:
    is_short = len(content_terms(claim)) <= _LONGEST_HEADING and not _GOES_ON.search(claim[:-1])
    return claim.endswith(":") and (is_short or bool(_ANNOUNCEMENT.search(claim)))


def _is_aside(claim: str) -> bool:
    """Not what is done for the listener ("I have refunded you"), nor "I can confirm that ..."."""
    last_clause = _NEW_SUBJECT.split(claim)[-1]
    is_about_speaker = _FIRST_PERSON.search(last_clause) and not _LISTENER.search(claim)
    return claim.endswith(":") or bool(is_about_speaker or _THANKS.match(claim))


def _is_abstention(sentence: str) -> bool:
    return bool(_ABSTENTION.match(sentence)) and not _GOES_ON.search(sentence)


def _is_courtesy(sentence: str) -> bool:
    return content_terms(sentence.lower().replace("feel free", "")) <= _courtesy_terms()


@cache
def _courtesy_terms() -> set[str]:
    return content_terms(_COURTESY)
