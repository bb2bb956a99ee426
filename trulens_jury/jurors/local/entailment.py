"""What an inference model makes of a claim and its evidence."""

from collections.abc import Mapping
from typing import NamedTuple

from trulens_jury.jurors.local.catalogue import Classifier
from trulens_jury.jurors.local.evidence import Extent, find_evidence
from trulens_jury.jurors.local.scales import log_odds, probability
from trulens_jury.jurors.local.source import Source
from trulens_jury.jurors.local.text import LONGEST_QUOTE, excerpt
from trulens_jury.votes import NoVoteError

ENTAILMENT, CONTRADICTION = "entailment", "contradiction"
# Evidence of fewer tokens than this could show nothing.
LEAST_ROOM = 32

# The likeliest label -> how it is put for a low score, and for a high one.
_VERBS = {
    ENTAILMENT: ("Follows only in part from", "Follows from"),
    CONTRADICTION: ("Contradicted by", "May conflict with"),
}
_NEITHER = ("Not stated in", "Fits, but is not stated in")


class Inference(NamedTuple):
    evidence: str
    logits: dict[str, float]

    @property
    def signals(self) -> dict[str, float]:
        entailment = log_odds(ENTAILMENT, self.logits)
        if CONTRADICTION not in self.logits:
            return {"entailment": entailment, "contrast": entailment, "contradiction": 0}
        return {
            "entailment": entailment,
            # This leaves out "neutral", which any rewording that adds a shade of meaning gets.
            "contrast": self.logits[ENTAILMENT] - self.logits[CONTRADICTION],
            "contradiction": probability(log_odds(CONTRADICTION, self.logits)),
        }

    def explanation(self, score: float) -> str:
        likeliest = max(self.logits, key=self.logits.__getitem__)
        verb = _VERBS.get(likeliest, _NEITHER)[score >= 0.5]
        return f"{verb} {excerpt(self.evidence, LONGEST_QUOTE)}"


class Reader(NamedTuple):
    """An inference model, and how much evidence it is given."""

    model: Classifier
    extent: Extent
    # Our names for the model's labels, where they differ.
    renamed: Mapping[str, str] = {}

    def infer(self, claims: list[str], source: Source) -> list[Inference]:
        """Evidence that is too long for the model is read in parts, and the best part counts."""
        parts = list(
            map(self._parts, find_evidence(claims, source, self.extent), claims, strict=True)
        )
        pairs = [(part, claim) for each, claim in zip(parts, claims, strict=True) for part in each]
        labelled = (
            {self.renamed.get(label, label): logit for label, logit in logits.items()}
            for logits in self.model.read(pairs)
        )
        inferred = ([Inference(part, next(labelled)) for part in each] for each in parts)
        return [max(each, key=lambda found: found.signals["entailment"]) for each in inferred]

    def _parts(self, evidence: str, claim: str) -> list[str]:
        room = self.model.longest - self.model.length(claim)
        if room < LEAST_ROOM:
            raise NoVoteError(
                f"a sentence is too long for {self.model.repository}: {excerpt(claim, 80)}",
                "too_long",
            )
        return self.model.passages([evidence], room)
