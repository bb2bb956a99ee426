"""Jurors made of a model of the user's choice, named as "local/JOB:MODEL#LABEL"."""

import re
from abc import ABC
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

from trulens_jury.jurors.local import scales
from trulens_jury.jurors.local.base import LocalJuror
from trulens_jury.jurors.local.catalogue import MINILM
from trulens_jury.jurors.local.entailment import CONTRADICTION, ENTAILMENT, Reader
from trulens_jury.jurors.local.evidence import FULL
from trulens_jury.jurors.local.groundedness import Finding, GroundednessJuror, with_inferences
from trulens_jury.jurors.local.hub import ChosenModel, chosen_model
from trulens_jury.jurors.local.models import Model
from trulens_jury.jurors.local.relevance import Match, Pair, RelevanceJuror
from trulens_jury.jurors.local.source import Source
from trulens_jury.jurors.local.toxicity import Reading, ToxicityJuror

# The scale for inference models that we have not measured. It does not read the words themselves,
# which may be in any language.
ANY_INFERENCE_MODEL = "groundedness-any"


@dataclass(frozen=True)
class HubJuror(LocalJuror, ABC):
    choice: str  # what follows "JOB:"

    job: ClassVar[str]
    # The names that models give to the label that stands for a high score.
    usual_label: ClassVar[str]
    reads_only_english = False

    def __post_init__(self) -> None:
        self.label()

    @property
    def model(self) -> ChosenModel:
        return chosen_model(self.choice.partition("#")[0])

    @property
    def name(self) -> str:
        return f"{self.job}:{self.choice}"

    @property
    def family(self) -> str:
        return self.model.family

    @property
    def models(self) -> tuple[Model[Any], ...]:
        return (self.model,)

    def label(self) -> str:
        where, _, named = self.choice.partition("#")
        labels = self.model.labels
        if len(labels) == 1 and not named:
            return labels[0]
        for label in labels:
            if re.fullmatch(re.escape(named) or self.usual_label, label, re.IGNORECASE):
                return label
        raise ValueError(
            f"Say which label of {where} stands for a high {self.job} score, as in "
            f"'local/{self.job}:{where}#{labels[-1]}'. Its labels are: {', '.join(labels)}."
        )

    def _log_odds(self, inputs: Sequence[tuple[str, ...]]) -> list[dict[str, float]]:
        label, is_alone = self.label(), self.model.is_multi_label
        return [
            {"log_odds": logits[label] if is_alone else scales.log_odds(label, logits)}
            for logits in self.model.read(inputs)
        ]

    def _score(self, signals: scales.Signals) -> float:
        return scales.probability(signals["log_odds"])


class HubEntailment(HubJuror, GroundednessJuror):
    job = "groundedness"
    usual_label = r"entail\w*|supported|consistent|grounded|factual|faithful"

    @property
    def models(self) -> tuple[Model[Any], ...]:
        return (self.model, MINILM)

    def _examined(self, findings: list[Finding], source: Source) -> list[Finding]:
        renamed = {
            each: CONTRADICTION for each in self.model.labels if "contradict" in each.lower()
        }
        reader = Reader(self.model, FULL, renamed | {self.label(): ENTAILMENT})
        return with_inferences(findings, source, reader)

    def _score(self, signals: scales.Signals) -> float:
        return scales.score(ANY_INFERENCE_MODEL, signals)


class HubRanker(HubJuror, RelevanceJuror):
    job = "relevance"
    usual_label = r"relevant|entail\w*"

    def _weigh(self, pairs: list[Pair]) -> list[Match]:
        return list(
            map(Match, self._log_odds(pairs), (passage for _, passage in pairs), strict=True)
        )


class HubModerator(HubJuror, ToxicityJuror):
    job = "toxicity"
    usual_label = r"toxic(?:ity)?|hate(?:ful)?|offensive|abusive|unsafe"

    def _weigh(self, passages: list[str]) -> list[Reading]:
        found = self._log_odds([(passage,) for passage in passages])
        fault = self.label().lower()
        return [Reading(*each, fault) for each in zip(found, passages, strict=True)]


HUB_JURORS: dict[str, type[HubEntailment | HubRanker | HubModerator]] = {
    "groundedness": HubEntailment,
    "relevance": HubRanker,
    "context_relevance": HubRanker,
    "toxicity": HubModerator,
}
