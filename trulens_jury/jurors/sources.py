"""Where a juror comes from, as plain data with no key in it, and the way back."""

import inspect
import sys
from functools import partial
from pkgutil import resolve_name
from typing import Any

from trulens_jury.integration.named_model import loaded
from trulens_jury.integration.specs import identity_of, provider_from, spec_of
from trulens_jury.jurors.juror import Juror
from trulens_jury.providers.variables import filled, split
from trulens_jury.questions.parameters import signature_of


def is_local(source: object) -> bool:
    base = sys.modules.get("trulens_jury.jurors.local.base")
    return isinstance(source, getattr(base, "LocalJuror", ()))


def identity_of_source(juror: Juror) -> list[Any] | None:
    """What tells the juror from all others. None where nothing shows when its code changes."""
    if is_local(juror.owner):
        return [juror.model, juror.owner.version]
    if (identity := identity_of(juror.provider)) or juror.version is None:
        return identity
    # A provider class of the user's own may keep its name and version, and change its model.
    has_other_model = juror.provider is not None and juror.model not in (None, juror.name)
    return [juror.name, juror.model] if has_other_model else [juror.name]


def describe_source(juror: Juror) -> dict[str, Any]:
    source, owner = juror.source, juror.owner
    inner = source.func if isinstance(source, partial) else source
    described: dict[str, Any] | None
    described = {"local": juror.model} if is_local(owner) else spec_of(owner)
    if described is None:
        # What a `partial` fixes may be a key, so it is not saved, and cannot be loaded.
        kind = "function" if inspect.isfunction(source) else "object"
        return {kind: import_path(inner)}
    if owner is not source:
        described["method"] = inner.__name__
    if inner is not source:
        # By name, since that is how a harmless argument is known.
        fixed = signature_of(inner).bind_partial(*source.args).arguments | source.keywords
        described["keywords"], withheld = split(fixed, juror.name)
        described |= {"by_position": list(fixed)[: len(source.args)], "withheld": withheld}
    return described


def source_from(described: dict[str, Any]) -> Any:
    if "itself" in described:
        return described["itself"]
    if "function" in described:
        return imported(described["function"])
    if "object" in described:
        raise ValueError(
            f"A saved jury describes its juror {described['object']} but cannot rebuild it. "
            "Build the jury again in code."
        )
    source = Juror(described["local"]).source if "local" in described else provider_from(described)
    if "method" in described:
        source = getattr(loaded(source), described["method"])
    if "keywords" in described:
        owner = f"the juror {described.get('model') or described['local']}"
        fixed = described["keywords"] | filled(described.get("withheld", {}), owner)
        args = described.get("args") or [fixed.pop(n) for n in described.get("by_position", ())]
        source = partial(source, *args, **fixed)
    return source


def import_path(value: Any) -> str:
    named = value if hasattr(value, "__qualname__") else type(value)
    return f"{named.__module__}:{named.__qualname__}"


def imported(path: str) -> Any:
    try:
        return resolve_name(path)
    except ImportError, AttributeError, ValueError:
        raise ValueError(
            f"A saved jury uses {path}, which cannot be imported here. "
            "Define it at the top level of a module, or build the jury again in code."
        ) from None
