"""Telling an assistant's courtesies from its claims by their meaning, however they are worded."""

from trulens_jury.jurors.local.catalogue import DEBERTA_ZERO_SHOT, MINILM
from trulens_jury.jurors.local.entailment import ENTAILMENT
from trulens_jury.jurors.local.scales import log_odds

_EXAMPLES = [
    "Hello, and welcome!",
    "Thank you for getting in touch.",
    "That is a great question.",
    "I hope that this helps.",
    "Let me know if you have more questions.",
    "Do not hesitate to ask if you need more help.",
    "Have a nice day!",
    "Good luck!",
    "Enjoy!",
    "Kind regards.",
    "I am sorry for the trouble.",
    "I understand your frustration.",
    "I am happy to help.",
    "Let me explain.",
    "I cannot help with that.",
    "As an AI, I do not have access to that.",
]
LEAST_LIKENESS = 0.42
# "I am sorry, the shop is closed" is like an apology, and states a fact all the same.
MOST_FACTUAL = -1  # log-odds
LONGEST_COURTESY = 160  # characters


def without_courtesies(said: list[str]) -> list[str]:
    short = [s for s in said if len(s) <= LONGEST_COURTESY and not any(map(str.isdigit, s))]
    if not short:
        return said
    likeness = (MINILM.embed(short) @ MINILM.embed(_EXAMPLES).T).max(axis=1)
    alike = [each for each, like in zip(short, likeness, strict=True) if like >= LEAST_LIKENESS]
    judged = DEBERTA_ZERO_SHOT.read([(each, "This text states a fact.") for each in alike])
    courtesies = {
        each
        for each, logits in zip(alike, judged, strict=True)
        if log_odds(ENTAILMENT, logits) < MOST_FACTUAL
    }
    return [each for each in said if each not in courtesies]
