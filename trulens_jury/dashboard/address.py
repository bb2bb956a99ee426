"""The page's address says what it shows, so bookmarks, reloads and Back all work.

A control takes its value from the address on every run, and writes it there when it is changed.
"""

from collections.abc import Collection
from typing import Any

import streamlit as st

# These mean the same for any run. The rest, such as filters, belong to one.
_OUTLAST_A_RUN = ("from", "view", "review", "scale")


def choice[T](name: str, options: Collection[str], default: T) -> str | T:
    asked = st.query_params.get(name)
    return asked if asked is not None and asked in options else default


def figure(name: str, low: float, high: float, default: float) -> float:
    try:
        asked = float(st.query_params.get(name, default))
    except ValueError:
        return default
    return asked if low <= asked <= high else default


def control(name: str, value: object, *, resets: Collection[str] = ()) -> dict[str, Any]:
    """The options that give a widget `value`, and keep it in the address under `name`."""
    key = f"jury-{name}"
    if key not in st.session_state or st.session_state[key] != value:
        st.session_state[key] = value

    def write() -> None:
        stale = (name, *resets)
        address = {each: said for each, said in st.query_params.items() if each not in stale}
        if (chosen := st.session_state[key]) not in (None, ""):
            address[name] = f"{chosen:.10g}" if isinstance(chosen, float) else str(chosen)
        # All at once, since each change is a step for Back.
        st.query_params.from_dict(address)

    return {"key": key, "on_change": write}


def of_this_run() -> list[str]:
    """The names in the address that mean nothing for another run."""
    return [name for name in st.query_params if name not in _OUTLAST_A_RUN]
