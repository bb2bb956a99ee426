"""Jurors that ask whether any passage of a context helps to answer a question."""

import math
from abc import ABC, abstractmethod
from typing import Any, NamedTuple

from trulens_jury.jurors.local import scales
from trulens_jury.jurors.local.base import Explained, LocalJuror
from trulens_jury.jurors.local.catalogue import (
    DEBERTA_LARGE_NLI,
    FLAN_T5,
    MS_MARCO,
    ROBERTA_SQUAD,
)
from trulens_jury.jurors.local.entailment import Inference
from trulens_jury.jurors.local.models import Model
from trulens_jury.jurors.local.text import LONGEST_QUOTE, Text, excerpt, sentences

LONGEST_QUESTION = 5_000  # characters
# About as long as the passages that the rankers learnt from.
PASSAGE_TOKENS = 160
# Tokens that a prompt may add to a question and a passage.
PROMPT_TOKENS = 32
# How much the slower models read.
PASSAGES_READ = 3
LONGEST_GIST = 160  # characters

Pair = tuple[str, str]


class Match(NamedTuple):
    signals: scales.Signals
    quote: str


class RelevanceJuror(LocalJuror, ABC):
    # How a low score is put, and a high one.
    verdicts = ("Does not answer the question", "Answers the question")

    def context_relevance_with_cot_reasons(self, question: Text, context: Text) -> Explained:
        """How relevant the best passage of `context` is, from 0 to 1, and which one that is."""
        asked = sentences(self._readable(question, "question", LONGEST_QUESTION))
        known = sentences(self._readable(context, "context"))
        if not asked or not known:
            return 0.0, {"reason": f"The {'context' if asked else 'question'} has no words."}
        matches = self.matches(asked, known)
        score, quote = max((self._score(match.signals), match.quote) for match in matches)
        among = "The best part of a long context. " if len(matches) > 1 else ""
        return score, {
            "reason": f"{among}{self.verdicts[score >= 0.5]}: {excerpt(quote, LONGEST_QUOTE)}"
        }

    __call__ = context_relevance = context_relevance_with_cot_reasons

    def matches(self, asked: list[str], known: list[str]) -> list[Match]:
        model = self.models[0]
        tokens = (model.longest - PROMPT_TOKENS) // 2
        passages = model.passages(known, min(tokens, PASSAGE_TOKENS))
        if len(passages) > 1:
            # In a long context, the one sentence that answers may stand among unrelated ones.
            passages += [each for sentence in known for each in model.passages([sentence], tokens)]
        parts = model.passages(asked, tokens)
        return self._weigh([(part, passage) for part in parts for passage in passages])

    @abstractmethod
    def _weigh(self, pairs: list[Pair]) -> list[Match]:
        """What is found of each question and passage."""


class SearchRanker(RelevanceJuror):
    name = "relevance-ranker"
    family = "minilm"
    models: tuple[Model[Any], ...] = (MS_MARCO,)
    verdicts = ("A poor search result", "A good search result")

    def _weigh(self, pairs: list[Pair]) -> list[Match]:
        # A low rank says less than a high one, since an answer in other words gets it too.
        return [
            Match({"rank": rank, "high_rank": max(rank, 0)}, passage)
            for (_, passage), rank in zip(pairs, _ranks(pairs), strict=True)
        ]


class CloseReader(SearchRanker, ABC):
    """Has a slower model read the best sentences of the passages that rank best."""

    # Above this rank the slower model is not asked: it would hardly ever change the outcome.
    sure_rank = math.inf

    def _weigh(self, pairs: list[Pair]) -> list[Match]:
        ranked = zip(pairs, super()._weigh(pairs), strict=True)
        best = sorted(ranked, key=lambda each: -each[1].signals["rank"])[:PASSAGES_READ]
        _, top = best[0]
        if top.signals["rank"] > self.sure_rank:
            return [top]
        read = self._read([(question, _gist(question, passage)) for (question, passage), _ in best])
        return [
            Match(_together(first.signals, second.signals), second.quote)
            for (_, first), second in zip(best, read, strict=True)
        ]

    @abstractmethod
    def _read(self, pairs: list[Pair]) -> list[Match]: ...


class AnswerSeeker(CloseReader):
    name = "relevance-qa"
    family = "roberta"
    models = (MS_MARCO, ROBERTA_SQUAD)
    verdicts = ("Found no answer. Nearest", "Found an answer")

    def _read(self, pairs: list[Pair]) -> list[Match]:
        return [
            Match({"answer": span.log_odds}, passage[span.start : span.end])
            for (_, passage), span in zip(pairs, ROBERTA_SQUAD.read(pairs), strict=True)
        ]


class EntailedAnswer(CloseReader):
    name = "relevance-nli"
    family = "deberta"
    models = (MS_MARCO, DEBERTA_LARGE_NLI)
    verdicts = RelevanceJuror.verdicts
    hypothesis = "This text answers the question: {}?"
    sure_rank = 7

    def _read(self, pairs: list[Pair]) -> list[Match]:
        asked = [(gist, self.hypothesis.format(question.rstrip("? "))) for question, gist in pairs]
        return [
            Match(Inference(gist, logits).signals, gist)
            for (gist, _), logits in zip(asked, DEBERTA_LARGE_NLI.read(asked), strict=True)
        ]


class AskedIfRelevant(RelevanceJuror):
    name = "relevance-t5"
    family = "google"
    models = (FLAN_T5,)
    prompt = "Question: {} Passage: {} Does the passage answer the question? Yes or no?"

    def _weigh(self, pairs: list[Pair]) -> list[Match]:
        replies = FLAN_T5.read([(self.prompt.format(*pair),) for pair in pairs])
        return [Match({"yes": yes}, text) for (_, text), yes in zip(pairs, replies, strict=True)]


def _together(ranked: scales.Signals, read: scales.Signals) -> scales.Signals:
    """The reader counts for more where the ranker, which goes much by shared words, sees little."""
    unranked = scales.probability(1 - ranked["rank"])
    alone = {f"{name}_alone": value * unranked for name, value in read.items()}
    return {**ranked, **read, **alone, "unranked": unranked}


def _ranks(pairs: list[Pair]) -> list[float]:
    return [logits["LABEL_0"] for logits in MS_MARCO.read(pairs)]


def _gist(question: str, passage: str) -> str:
    said = sentences([passage])
    if len(passage) <= LONGEST_GIST or len(said) <= 1:
        return passage
    ranks = _ranks([(question, each) for each in said])
    chosen: list[int] = []
    for at in sorted(range(len(said)), key=lambda at: -ranks[at]):
        if not chosen or sum(len(said[each]) for each in [*chosen, at]) <= LONGEST_GIST:
            chosen.append(at)
    return " ".join(said[at] for at in sorted(chosen))
