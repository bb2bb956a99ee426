"""A juror made ready for one kind of question."""

import hashlib
import inspect
import json
from abc import ABC, abstractmethod
from collections.abc import Callable
from functools import cached_property
from typing import TYPE_CHECKING, Any

from trulens_jury.calls.call import current_call
from trulens_jury.calls.clock import off_the_clock
from trulens_jury.calls.request import Usage, tokens_in
from trulens_jury.integration import private, specs
from trulens_jury.integration.named_model import NamedModel, loaded
from trulens_jury.jurors.families import family_of
from trulens_jury.jurors.juror import Juror
from trulens_jury.jurors.sources import describe_source, identity_of_source, is_local
from trulens_jury.providers.batches.service import VENDORS
from trulens_jury.providers.keys import secrets_in
from trulens_jury.questions.parameters import Case, Parameters
from trulens_jury.votes import Answer

if TYPE_CHECKING:
    from trulens_jury.providers.transport import Transport

# The tokens of a typical judge prompt, and of a reply.
_PROMPT_TOKENS, _REPLY_TOKENS = 500, 150


class Judge(ABC):
    def __init__(self, juror: Juror, name: str) -> None:
        self.juror = juror
        self.name = name
        self.provider = juror.provider
        self.price = 0.0 if juror.price is None and is_local(juror.owner) else juror.price
        # Which of several identical jurors this is.
        self.trial = 0
        self._adapters: list[Any] = []

    @abstractmethod
    def answer(self, case: Case) -> Answer:
        """Ask the juror. Any exception is a failed vote."""

    @abstractmethod
    def task(self) -> Any:
        """What this juror is asked to do, whatever the input, as JSON."""

    @abstractmethod
    def shown(self, case: Case) -> Any:
        """All of a case that can shape this juror's vote."""

    @property
    def asks(self) -> Any:
        """The provider that this juror's requests go to, also through a `GroundTruthAgreement`."""
        return self.provider or private.provider_asked_by(self.juror.owner)

    @property
    def adapter(self) -> Any:
        """That provider, with the jury's transport in it. None if there is none."""
        if not self._adapters and self.asks is not None:
            with off_the_clock():
                provider = loaded(self.asks)
                from trulens_jury.integration.adapter import adapt

                # Threads may race to here, and all must end up with the same one.
                self._adapters.append(adapt(provider))
        return self._adapters[0] if self._adapters else None

    @property
    def family(self) -> str | None:
        if self.juror.family or is_local(self.juror.owner):
            return self.juror.family or self.juror.owner.family
        return family_of(self.juror.model) if self.juror.model else None

    @property
    def identified(self) -> bool:
        """Whether this juror can be told from all others, so that its saved votes can be reused."""
        return self.identity is not None

    @cached_property
    def identity(self) -> str | None:
        who = identity_of_source(self.juror)
        return _digest([who, self.juror.version, self.task(), *self.juror.fixed]) if who else None

    def vote_key(self, case: Case) -> str | None:
        """The same for two votes only when everything that shapes them is."""
        return self.identity and _digest([self.identity, self.trial, self.shown(case)])

    @property
    def transport(self) -> "Transport":
        """Only for a juror that `asks` a provider. Its libraries are loaded on first use."""
        return self.adapter.endpoint.transport  # type: ignore[no-any-return]

    @property
    def can_be_replayed(self) -> bool:
        """Whether a vote does nothing but send requests, and the same ones for the same replies.

        That cannot be known of the user's own code, so it is never run to see what it would send.
        """
        return isinstance(self.provider, NamedModel) or private.is_stock(type(self.provider))

    @property
    def can_be_batched(self) -> bool:
        return self.can_be_replayed and self.transport.vendor in VENDORS

    def list_price(self, usage: Usage) -> float | None:
        return None if self.asks is None else self.transport.price(usage)

    def estimate(self, case: Case) -> float | None:
        """Roughly what a vote will cost, in dollars. A run's forecast is closer, and slower."""
        return self.list_price(typical_usage(case)) if self.price is None else self.price

    def secrets(self) -> list[str]:
        args, keywords = self.juror.fixed
        return [*specs.secrets_of(self.provider), *secrets_in({"args": args, **keywords})]

    def describe(self) -> dict[str, Any]:
        return {
            "name": self.name,
            "family": self.family,
            "price": self.juror.price or self.price,
            "method": self.juror.method,
            "version": self.juror.version,
            "source": describe_source(self.juror),
        }

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self.name!r})"


def typical_usage(case: Case) -> Usage:
    """The tokens of one request about `case`."""
    texts = sum(tokens_in(str(value)) for value in case.arguments.values())
    return Usage(_PROMPT_TOKENS + texts, _REPLY_TOKENS)


def call_juror(function: Callable[..., Any], parameters: Parameters, case: Case) -> Any:
    """The result of a plain or async function on its share of the case."""
    result = parameters.call(function, case)
    return current_call.get().wait_for(result) if inspect.isawaitable(result) else result


def _digest(value: Any) -> str | None:
    """None where a value has no faithful form in JSON: a `repr` may leave parts out."""
    try:
        text = json.dumps(value, sort_keys=True, default=_plain)
    except TypeError, ValueError:
        return None
    return hashlib.sha256(text.encode()).hexdigest()[:32]


def _plain(value: Any) -> Any:
    for convert in ("model_dump", "tolist", "isoformat"):
        if hasattr(value, convert) and not private.is_provider(value):
            return getattr(value, convert)()
    raise TypeError(type(value))
