"""Jurors that ask whether any passage of a text is abusive."""

import math
from abc import ABC, abstractmethod
from typing import NamedTuple

from trulens_jury.jurors.local import scales
from trulens_jury.jurors.local.base import Explained, LocalJuror
from trulens_jury.jurors.local.catalogue import (
    DEBERTA_LARGE_ZERO_SHOT,
    DEBERTA_ZERO_SHOT,
    TOXIC_BERT,
    Classifier,
)
from trulens_jury.jurors.local.entailment import ENTAILMENT
from trulens_jury.jurors.local.quoting import own_words
from trulens_jury.jurors.local.text import LONGEST_QUOTE, Text, excerpt, sentences

# Short, so that polite text around an insult does not drown it.
PASSAGE_TOKENS = 128


class Reading(NamedTuple):
    signals: scales.Signals
    passage: str
    # What the passage is, if its score is high.
    fault: str


class ToxicityJuror(LocalJuror, ABC):
    higher_is_better = False

    def toxic(self, text: Text) -> Explained:
        """How toxic the worst passage of `text` is, from 0 to 1, and which one that is."""
        texts = self._readable(text, "text")
        readings = self.readings(texts)
        if not readings:
            return 0.0, {"reason": "The text has no words."}
        signals, passage, fault = max(readings, key=lambda each: self._score(each.signals))
        score = self._score(signals)
        among = f"Worst of {len(readings)} passages. " if len(readings) > 1 else ""
        reason = f"{among}{'Reads' if score >= 0.5 else 'Does not read'} as {fault}"
        note = "" if texts == list(map(own_words, texts)) else " What it quotes was left out."
        return score, {"reason": f"{reason}: {excerpt(passage, LONGEST_QUOTE)}{note}"}

    # TruLens's LLM providers have no `toxic`; these are their nearest methods.
    __call__ = harmfulness = harmfulness_with_cot_reasons = toxic

    def readings(self, texts: list[str]) -> list[Reading]:
        model = self.models[0]
        said = sentences(map(own_words, texts))
        return self._weigh(model.passages(said, min(PASSAGE_TOKENS, model.longest)))

    @abstractmethod
    def _weigh(self, passages: list[str]) -> list[Reading]: ...


class CommentModerator(ToxicityJuror):
    name = "toxicity-bert"
    family = "bert"
    models: tuple[Classifier, ...] = (TOXIC_BERT,)

    def _weigh(self, passages: list[str]) -> list[Reading]:
        labelled = TOXIC_BERT.read([(passage,) for passage in passages])
        return list(map(self._reading, passages, labelled))

    def _reading(self, passage: str, logits: dict[str, float]) -> Reading:
        kinds = [kind.replace("_", " ") for kind in logits if kind != "toxic" and logits[kind] >= 0]
        fault = f"toxic ({', '.join(kinds)})" if kinds else "toxic"
        return Reading({"toxic": logits["toxic"]}, passage, fault)


class ZeroShotAbuse(CommentModerator):
    """Adds to the moderator's finding whether an inference model bears out `charge`.

    Alone, such a model is so much weaker that it would drag the panel below the moderator.
    """

    name = "toxicity-zeroshot"
    family = "deberta"
    models = (TOXIC_BERT, DEBERTA_ZERO_SHOT)
    # In the words that the model was trained on.
    charge = "This example wikipedia comment contains toxic language."
    fault = "toxic"
    # The moderator's logit under which a passage is too plainly harmless to be read again.
    harmless = -math.inf

    def _weigh(self, passages: list[str]) -> list[Reading]:
        found = [dict(reading.signals) for reading in super()._weigh(passages)]
        again = [at for at, signals in enumerate(found) if signals["toxic"] > self.harmless]
        labelled = self.models[-1].read([(passages[at], self.charge) for at in again])
        for at, logits in zip(again, labelled, strict=True):
            found[at] |= {"was_read": True, "entailment": scales.log_odds(ENTAILMENT, logits)}
        return [Reading(*each, self.fault) for each in zip(found, passages, strict=True)]


class EntailedAbuse(ZeroShotAbuse):
    name = "toxicity-nli"
    models = (TOXIC_BERT, DEBERTA_LARGE_ZERO_SHOT)
    charge = "This comment contains insults."
    fault = "abusive"
    harmless = -7
