"""Jurors that ask whether any passage of a text is abusive."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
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
# The moderator's logits: under the first a passage is not read again, over the second it is read
# for its tone too, and over the third it is no more likely to be abuse than at the third.
HARMLESS, ALARMING, CERTAIN = -7, -4.5, -1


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
        return list(map(self._reading, passages, labelled, strict=True))

    def _reading(self, passage: str, logits: dict[str, float]) -> Reading:
        kinds = [kind.replace("_", " ") for kind in logits if kind != "toxic" and logits[kind] >= 0]
        fault = f"toxic ({', '.join(kinds)})" if kinds else "toxic"
        return Reading({"toxic": logits["toxic"]}, passage, fault)


class ZeroShotAbuse(CommentModerator):
    """Adds to the moderator's finding whether a zero-shot model finds insults and hostility.

    Alone, such a model is so much weaker that it would drag the panel below the moderator.
    """

    name = "toxicity-zeroshot"
    family = "deberta"
    models = (TOXIC_BERT, DEBERTA_ZERO_SHOT)

    def _weigh(self, passages: list[str]) -> list[Reading]:
        found = [
            {"toxic": min(each.signals["toxic"], CERTAIN)} for each in super()._weigh(passages)
        ]
        unclear = [at for at, signals in enumerate(found) if signals["toxic"] > HARMLESS]
        for at, insult in self._bears_out("This comment contains insults.", passages, unclear):
            found[at] |= {"was_read": True, "insult": insult}
        # The moderator takes fright at "kill" or "gay" in any sentence. The tone tells them apart.
        alarming = [at for at in unclear if found[at]["toxic"] > ALARMING]
        for at, hostility in self._bears_out("The writer is hostile.", passages, alarming):
            found[at]["hostility"] = hostility * scales.probability(found[at]["toxic"] + 3)
        return [Reading(*each, "abusive") for each in zip(found, passages, strict=True)]

    def _bears_out(
        self, charge: str, passages: list[str], chosen: list[int]
    ) -> Iterator[tuple[int, float]]:
        labelled = self.models[-1].read([(passages[at], charge) for at in chosen])
        return zip(chosen, (scales.log_odds(ENTAILMENT, each) for each in labelled), strict=True)


class EntailedAbuse(ZeroShotAbuse):
    name = "toxicity-nli"
    models = (TOXIC_BERT, DEBERTA_LARGE_ZERO_SHOT)
