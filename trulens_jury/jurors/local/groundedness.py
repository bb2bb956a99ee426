"""Jurors that ask whether a source supports each claim of a statement."""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterable
from typing import Any, NamedTuple

from trulens_jury.jurors.local import scales
from trulens_jury.jurors.local.base import Explained, LocalJuror
from trulens_jury.jurors.local.catalogue import (
    DEBERTA_LARGE_NLI,
    DEBERTA_NLI,
    DEBERTA_ZERO_SHOT,
    MINILM,
)
from trulens_jury.jurors.local.claims import abstains, assertions
from trulens_jury.jurors.local.courtesy import without_courtesies
from trulens_jury.jurors.local.entailment import Inference, Reader
from trulens_jury.jurors.local.evidence import BRIEF, FULL
from trulens_jury.jurors.local.models import Model
from trulens_jury.jurors.local.overlap import Trace, trace
from trulens_jury.jurors.local.pronouns import with_names
from trulens_jury.jurors.local.source import Source
from trulens_jury.jurors.local.terms import content_terms
from trulens_jury.jurors.local.text import Text, excerpt, sentences

LONGEST_STATEMENT = 50_000  # characters
# Only the weakest claims count, so true claims can be added without end and hide no false one.
CLAIMS_COUNTED = 3
# Beyond this many claims, a statement gets no more benefit of the doubt.
MOST_PATIENCE = 12
# The weakest claim is read a second time, unless it is SURE and the source is long. So are the next
# ones that score under DOUBTFUL, unless the whole statement scores under HOPELESS.
SURE, DOUBTFUL, HOPELESS = 0.9, 0.85, 0.2


class Finding(NamedTuple):
    """What is known of one claim."""

    claim: str
    # As the models read it.
    hypothesis: str
    wording: Trace
    setting: dict[str, float]
    closest: str
    # A quick reading, and a closer one.
    screening: Inference | None = None
    inference: Inference | None = None

    @property
    def signals(self) -> dict[str, float]:
        inferred = self.inference.signals | {"was_read": True} if self.inference else {}
        has_read_all = self.inference is not None and self.setting["is_short_source"]
        if has_read_all:
            # A model that saw only some of the source often takes what it missed for a conflict.
            inferred["contrast_with_all"] = inferred["contrast"]
        elif self.screening:
            inferred["screening"] = self.screening.signals["entailment"]
        unopposed = 1 - inferred.get("contradiction", 0)
        # Among many true claims, some will look doubtful by chance. One that is wholly new, or is
        # contradicted, does not look so by chance.
        is_chance = (1 - self.wording.mostly_new) * unopposed
        leniency = {
            "patience": math.log(min(self.setting["claims"], MOST_PATIENCE)) * is_chance,
            "is_aside": self.setting["is_aside"] * unopposed,
        }
        return self.wording.signals | inferred | self.setting | leniency

    def explanation(self, score: float) -> str:
        inference = self.inference or self.screening
        if inference is None:
            faults = str(self.wording) or "Every key word is in the source."
            return f"{faults} Closest: {excerpt(self.closest)}"
        faults = str(self.wording) if score < 0.5 else ""
        return f"{inference.explanation(score)} {faults}".rstrip()


class GroundednessJuror(LocalJuror, ABC):
    def groundedness_measure_with_cot_reasons(self, source: Text, statement: Text) -> Explained:
        """How well `source` supports `statement`, from 0 to 1, and each claim, weakest first."""
        said = sentences(self._readable(statement, "statement", LONGEST_STATEMENT))
        known = Source(self._readable(source, "source"))
        if not said:
            return 0.0, {"reason": "The statement has no words to check."}
        said = self.to_check(said)
        if not said or abstains(said):
            return 1.0, {"reason": "The statement gives no answer, and so claims nothing."}
        if not known.sentences:
            return 0.0, {"reason": "The source has no words."}
        findings = self.findings(said, known)
        scores = [self._score(finding.signals) for finding in findings]
        reasons = [
            {"criteria": each.claim, "supporting_evidence": each.explanation(score), "score": score}
            for score, each in sorted(zip(scores, findings, strict=True), key=lambda pair: pair[0])
        ]
        return _all_hold(scores), {"reasons": reasons}

    __call__ = groundedness_measure_with_cot_reasons

    def findings(self, said: list[str], source: Source) -> list[Finding]:
        claims = assertions(said)
        is_uncased = " ".join(said).islower()
        texts = [source.recased(claim.text) if is_uncased else claim.text for claim in claims]
        texts = [text[0].upper() + text[1:] for text in texts]
        setting: dict[str, float] = {
            "claims": len(claims),
            "from_records": bool(source.records),
            "is_short_source": source.is_short,
        }
        traced = []
        for claim, text, named in zip(claims, texts, with_names(texts, source.names), strict=True):
            is_placed = source.speaks_of(claim.heading) and not (
                content_terms(claim.heading) & content_terms(named)
            )
            lead = f"{claim.heading} " if is_placed else ""
            wording = trace(source.respelled(named), source)
            own = {"is_aside": claim.is_aside, "is_copied": source.has_sentence(lead + named)}
            closest = source.closest(lead + named)
            traced.append(
                Finding(lead + text, lead + wording.claim, wording, setting | own, closest)
            )
        return self._examined(traced, source)

    def to_check(self, said: list[str]) -> list[str]:
        return said

    @abstractmethod
    def _examined(self, findings: list[Finding], source: Source) -> list[Finding]: ...


class WordOverlap(GroundednessJuror):
    name = "groundedness-overlap"
    family = "words"
    models = ()
    reads_only_english = False

    def _examined(self, findings: list[Finding], source: Source) -> list[Finding]:
        return findings


class ZeroShotEntailment(GroundednessJuror):
    name = "groundedness-zeroshot"
    family = "deberta"
    models: tuple[Model[Any], ...] = (DEBERTA_ZERO_SHOT, MINILM)

    def to_check(self, said: list[str]) -> list[str]:
        return without_courtesies(said)

    def _examined(self, findings: list[Finding], source: Source) -> list[Finding]:
        inferences = Reader(DEBERTA_ZERO_SHOT, BRIEF).infer(_claims(findings), source)
        return [
            each._replace(screening=new) for each, new in zip(findings, inferences, strict=True)
        ]


class Entailment(ZeroShotEntailment):
    """Reads the claims that the zero-shot juror finds weakest again, with more evidence."""

    name = "groundedness-nli"
    models = (DEBERTA_NLI, *ZeroShotEntailment.models)
    reader = Reader(DEBERTA_NLI, FULL)

    def _examined(self, findings: list[Finding], source: Source) -> list[Finding]:
        first = super()._examined(findings, source)
        scores = [scales.score(ZeroShotEntailment.name, finding.signals) for finding in first]
        weakest, *others = sorted(range(len(first)), key=scores.__getitem__)[:CLAIMS_COUNTED]
        if scores[weakest] >= SURE and not source.is_short:
            return first
        is_open = _all_hold(scores) > HOPELESS
        again = [weakest, *(at for at in others if is_open and scores[at] < DOUBTFUL)]
        second = with_inferences([first[at] for at in again], source, self.reader)
        replaced = dict(zip(again, second, strict=True))
        return [replaced.get(at, finding) for at, finding in enumerate(first)]


class LargeEntailment(Entailment):
    name = "groundedness-nli-large"
    models = (DEBERTA_LARGE_NLI, *ZeroShotEntailment.models)
    reader = Reader(DEBERTA_LARGE_NLI, FULL)


def with_inferences(findings: list[Finding], source: Source, reader: Reader) -> list[Finding]:
    inferences = reader.infer(_claims(findings), source)
    return [each._replace(inference=new) for each, new in zip(findings, inferences, strict=True)]


def _claims(findings: list[Finding]) -> list[str]:
    return [finding.hypothesis for finding in findings]


def _all_hold(scores: Iterable[float]) -> float:
    return round(math.prod(sorted(scores)[:CLAIMS_COUNTED]), 4)
