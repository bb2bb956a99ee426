"""Every private TruLens name that we touch. tests/integration/test_private.py pins each one.

TruLens takes seconds to import, and a jury of functions has no need of it, so each
function here imports what it uses. A name that has moved costs a feature, and not the vote.
"""

import inspect
import sys
import warnings
from collections import OrderedDict
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import wraps
from typing import Any

# Where the feedback methods are.
PROVIDER_MODULE = "trulens.feedback.llm_provider"
# The private methods that `ProviderAdapter` replaces.
COMPLETE = "_create_chat_completion"
ASSESS_KEY_POINTS = "_assess_key_point_inclusion"
ASSESS_AGREEMENT = "_get_answer_agreement"

_DEFAULT_RPM = 60
_EVALUATIONS_AT_ONCE = 1024

_tallies: OrderedDict[str, Any] = OrderedDict()


def warn_of_loss(feature: str, error: object) -> None:
    warnings.warn(
        f"A private name of TruLens or of a vendor's library has moved ({error}), so {feature}. "
        "Upgrade trulens-jury.",
        stacklevel=1,
    )


def _unless_moved[**P, T](fallback: Any, loss: str) -> Callable[[Callable[P, T]], Callable[P, T]]:
    def decorate(function: Callable[P, T]) -> Callable[P, T]:
        @wraps(function)
        def guarded(*args: P.args, **kwargs: P.kwargs) -> Any:
            try:
                return function(*args, **kwargs)
            except (AttributeError, ImportError) as error:
                warn_of_loss(loss, error)
                return fallback

        return guarded

    return decorate


def _is_instance(value: object, module: str, name: str) -> bool:
    return isinstance(value, getattr(sys.modules.get(module), name, ()))


def is_provider(value: object) -> bool:
    return _is_instance(value, PROVIDER_MODULE, "LLMProvider")


def provider_asked_by(value: Any) -> Any:
    """A provider itself, or the one that a `GroundTruthAgreement` holds. Otherwise None."""
    if _is_instance(value, "trulens.feedback.groundtruth", "GroundTruthAgreement"):
        value = value.provider
    return value if is_provider(value) else None


def is_skip(error: BaseException) -> bool:
    return _is_instance(error, "trulens.core.metric.metric", "SkipEval")


def is_stock(definition: object) -> bool:
    """Whether TruLens itself defines this class or function."""
    return str(getattr(definition, "__module__", "")).startswith("trulens.")


def keywords_read_by(method: Callable[..., Any]) -> set[str]:
    """What one of TruLens's methods takes out of its `**kwargs`."""
    return {"custom_instructions"} & set(inspect.unwrap(method).__code__.co_consts)


@_unless_moved(None, "a provider's rpm is not obeyed")
def chosen_rpm(provider: Any) -> float | None:
    pace = getattr(provider.endpoint, "pace", None)
    rpm = round(pace.marks_per_second * 60, 6) if pace else _DEFAULT_RPM
    return None if rpm == _DEFAULT_RPM else rpm


def as_chosen(rpm: float) -> float:
    """`rpm`, or a shade under it where it would be taken for TruLens's default."""
    return rpm - 0.01 if round(rpm, 6) == _DEFAULT_RPM else rpm


@_unless_moved(False, "reasoning models are asked like any other")
def is_reasoning_model(provider: Any) -> bool:
    return bool(provider._is_reasoning_model())


@_unless_moved(False, "what TruLens has learned about a server is not used")
def lacks(provider: Any, capability: str) -> bool:
    return provider._get_capabilities().get(capability) is False


@contextmanager
def uncounted() -> Iterator[None]:
    """Hide requests from TruLens's two cost trackers, which would count them again."""
    with ExitStack() as undo:
        _hide_from_trackers(undo)
        yield


@_unless_moved(None, "TruLens may count a jury's cost twice")
def _hide_from_trackers(undo: ExitStack) -> None:
    from opentelemetry import baggage, context
    from trulens.core.feedback.endpoint import Endpoint

    undo.callback(context.detach, context.attach(baggage.remove_baggage("__trulens_recording__")))
    undo.callback(Endpoint._context_endpoints.reset, Endpoint._context_endpoints.set({}))


@_unless_moved(None, "a jury's cost is not recorded with its evaluation")
def bill_evaluation(root_id: str, tokens: int, dollars: float) -> None:
    """Add to the tally that TruLens writes on the evaluation's root span."""
    from trulens.core.feedback.endpoint import Endpoint
    from trulens.core.sampling import ingest_eval_active
    from trulens.core.session import TruSession

    trackers = next(iter(Endpoint._context_endpoints.get().values()), None)
    if not trackers:
        return
    tally = trackers[-1][1].cost
    # A metric called once a passage gets a new tally each time, and only the last is kept.
    earlier = _tallies.pop(root_id, tally)
    _tallies[root_id] = tally
    if len(_tallies) > _EVALUATIONS_AT_ONCE:
        _tallies.popitem(last=False)
    if earlier is not tally:
        tokens, dollars = tokens + earlier.n_tokens, dollars + earlier.cost
        budget = ingest_eval_active.get(False) and TruSession()._sampling_controller
        if budget:
            budget.record_cost(-earlier.cost)  # It is about to be charged that again.
    tally.n_tokens += tokens
    tally.cost += dollars


def calling_guardrail() -> str | None:
    """The name of the decorator, such as "block_output", that the caller is working for."""
    frame = inspect.currentframe()
    while frame and frame.f_globals.get("__name__") != "trulens.core.guardrails.base":
        frame = frame.f_back
    return frame and type(frame.f_locals.get("self")).__name__
