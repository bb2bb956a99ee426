"""A jury as a Metric that TruLens can save, tell from other juries, and load again.

TruLens saves a callable object by name alone, but a bound method together with the fields of
its pydantic model. So the metric's implementation is a method of `SavedJury`.
"""

import hashlib
import inspect
import json
from collections.abc import Callable
from difflib import get_close_matches
from inspect import Parameter, Signature
from types import MethodType
from typing import Any

from pydantic import PrivateAttr
from trulens.core import Metric

from trulens_jury.integration.named_model import loaded
from trulens_jury.jurors.sources import import_path
from trulens_jury.jury_spec import JurySpec, spec_fields
from trulens_jury.providers.variables import filled, split
from trulens_jury.questions.method import JUDGE_SETTINGS
from trulens_jury.questions.parameters import signature_of

FORMAT = 2

_METRIC_OPTIONS = {"name", *Metric.model_fields, *inspect.signature(Metric.__init__).parameters}
_METRIC_OPTIONS -= {"self", "kwargs", "implementation", "imp", "tru_class_info"}
# A `Metric` passes these on only where the signature names them.
_JUDGE_OPTIONS = {*JUDGE_SETTINGS, "criteria"} - {"custom_instructions"}
_ONLINE_OPTIONS = ("sample_rate", "throttle", "cost_budget")


class SavedJury(JurySpec):
    format: int = FORMAT
    # The arguments of `as_guardrail`, for a guardrail.
    guardrail: dict[str, Any] | None
    # Name, kind and whether it is required: enough to load the metric with no key at hand.
    parameters: list[tuple[str, str, bool]]

    _function: Callable[..., Any] | None = PrivateAttr(None)

    @property
    def judge(self) -> Callable[..., Any]:
        def judge(saved: SavedJury, /, *args: Any, **kwargs: Any) -> Any:
            saved._function = saved._function or saved._rebuilt()
            return saved._function(*args, **kwargs)

        signature = signature_of(self._function) if self._function else self._signature()
        bound = [Parameter("_saved", Parameter.POSITIONAL_ONLY), *signature.parameters.values()]
        judge.__signature__ = signature.replace(parameters=bound)  # type: ignore[attr-defined]
        return MethodType(judge, self)

    def _signature(self) -> Signature:
        return Signature(
            [
                Parameter(
                    name, getattr(Parameter, kind), default=Parameter.empty if required else None
                )
                for name, kind, required in self.parameters
            ]
        )

    def _rebuilt(self) -> Callable[..., Any]:
        if self.format > FORMAT:
            raise ValueError("A newer trulens-jury saved this metric. Upgrade to run it.")
        jury: Callable[..., Any] = self.build()
        if self.guardrail is None:
            return jury
        options = dict(self.guardrail)
        if withheld := options.pop("withheld", None):
            options["arguments"] = options["arguments"] | filled(
                withheld, f"the guardrail {self.name}"
            )
        return jury.as_guardrail(**options).imp  # type: ignore[attr-defined,no-any-return]


def saved_metric(
    jury: Any,
    function: Callable[..., Any],
    guardrail: dict[str, Any] | None,
    options: dict[str, Any],
) -> Metric:
    """A Metric that calls `function`: the jury itself, or the `guardrail` made from it."""
    _refuse_unread(options, jury)
    for judge in (*jury.panel.jurors, *jury.panel.reserves):
        loaded(judge.provider)  # Or the app's first user would wait for that.
    if guardrail and "arguments" in guardrail:
        harmless, withheld = split(guardrail["arguments"], jury.__name__)
        guardrail = guardrail | {"arguments": harmless, "withheld": withheld}
    parameters = signature_of(function).parameters.values()
    fields = {
        **spec_fields(jury),
        "guardrail": guardrail,
        "parameters": [(p.name, p.kind.name, p.default is p.empty) for p in parameters],
    }
    options = {"name": jury.__name__, **options}
    saved = SavedJury.model_validate_json(json.dumps(fields, default=str))
    saved._function = function
    # TruLens's own id would take in the object's address, and so change with every process.
    definition = json.dumps(_lasting([fields, options]), sort_keys=True, default=_stable)
    digest = hashlib.sha256(definition.encode()).hexdigest()[:32]
    options.setdefault("feedback_definition_id", f"feedback_definition_hash_{digest}")
    return Metric(implementation=saved.judge, **options)


def _refuse_unread(options: dict[str, Any], jury: Any) -> None:
    """A `Metric` takes any keyword, and drops those that it does not know."""
    for name in sorted(options.keys() - _METRIC_OPTIONS - {"custom_instructions"}):
        if name in _ONLINE_OPTIONS:
            remedy = f"Pass it to session.configure_online_eval({name}=...)."
        elif name in jury.options or name in ("jurors", "reserves"):
            remedy = f"Pass it to {type(jury).__name__}(...)."
        elif name in jury.__signature__.parameters:
            remedy = f"Fix it for every call with as_metric().with_arguments({name}=...)."
        else:
            nearest = get_close_matches(name, _METRIC_OPTIONS, n=1) or sorted(_METRIC_OPTIONS)
            remedy = f"A Metric takes {', '.join(nearest)}."
        raise TypeError(f"as_metric has no option {name!r}. {remedy}")
    given = {name for name, value in options.items() if value is not None}
    for name in sorted((given & _JUDGE_OPTIONS) - jury.__signature__.parameters.keys()):
        raise TypeError(
            f"No juror of {jury.__name__} reads {name!r}, so it would change nothing. "
            "Leave it out, or make it part of the question."
        )


def _lasting(value: Any) -> Any:
    """Without what says where a key is kept, which differs from one machine to the next."""
    if isinstance(value, dict):
        passing = ("environment", "checks")
        return {name: _lasting(each) for name, each in value.items() if name not in passing}
    return list(map(_lasting, value)) if isinstance(value, list) else value


def _stable(value: Any) -> str:
    return import_path(value) if callable(value) else repr(value)
