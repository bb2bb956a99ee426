"""The panels that need no key, and their jurors by name."""

from importlib.util import find_spec

from trulens_jury.jurors.local.base import LocalJuror
from trulens_jury.jurors.local.groundedness import (
    Entailment,
    LargeEntailment,
    WordOverlap,
    ZeroShotEntailment,
)
from trulens_jury.jurors.local.hub_jurors import HUB_JURORS
from trulens_jury.jurors.local.relevance import (
    AnswerSeeker,
    AskedIfRelevant,
    EntailedAnswer,
    SearchRanker,
)
from trulens_jury.jurors.local.toxicity import CommentModerator, EntailedAbuse, ZeroShotAbuse

# Quickest first, which is the order that polling="cheapest" asks in.
PANELS: dict[str, tuple[LocalJuror, ...]] = {
    "groundedness": (ZeroShotEntailment(), Entailment(), LargeEntailment()),
    "context_relevance": (SearchRanker(), AnswerSeeker(), EntailedAnswer()),
    "toxicity": (CommentModerator(), ZeroShotAbuse(), EntailedAbuse()),
}
# These sit on no panel, since they made none better.
OTHERS: dict[str, tuple[LocalJuror, ...]] = {
    "groundedness": (WordOverlap(),),
    "context_relevance": (AskedIfRelevant(),),
}


def local_panel(job: str) -> list[LocalJuror]:
    """Three jurors for "groundedness", "context_relevance" or "toxicity" that need no key.

    Their models are downloaded from the Hugging Face hub when they first vote.
    """
    if job not in PANELS:
        raise ValueError(f"There is no local panel for {job!r}. Choose from: {', '.join(PANELS)}.")
    return [_runnable(juror) for juror in PANELS[job]]


def local_juror(name: str) -> LocalJuror:
    """The juror that "local/groundedness-nli" or "local/groundedness:owner/model" stands for."""
    job, _, model = name.removeprefix("local/").partition(":")
    if model and job in HUB_JURORS:
        _require_the_extra(name)
        return HUB_JURORS[job](model)
    groups = (*PANELS.values(), *OTHERS.values())
    jurors = {juror.model_engine: juror for group in groups for juror in group}
    if name not in jurors:
        raise ValueError(
            f"There is no local juror {name!r}. Choose from: {', '.join(jurors)}. Or name a hub "
            "model or a folder, as local/groundedness:MODEL, local/relevance:MODEL or "
            "local/toxicity:MODEL."
        )
    return _runnable(jurors[name])


def _runnable(juror: LocalJuror) -> LocalJuror:
    if juror.models:
        _require_the_extra(juror.model_engine)
    return juror


def _require_the_extra(name: str) -> None:
    if not (find_spec("torch") and find_spec("transformers")):
        raise ImportError(
            f"{name} needs torch and transformers. Install trulens-jury with its "
            'extra "local": in a clone, run pip install ".[local]".'
        )
