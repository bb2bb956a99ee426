"""The runs that the page can show: those in the store, and those that apps recorded."""

import os
from collections.abc import Callable
from functools import cache, lru_cache, partial
from typing import Any, NamedTuple

from trulens.dashboard.utils.dashboard_utils import get_session

from trulens_jury.questions.base import load_question
from trulens_jury.reporting.tables import shortened
from trulens_jury.runs.recorded import RecordedRuns
from trulens_jury.runs.run import JuryRun
from trulens_jury.runs.suite import Suite, load_saved
from trulens_jury.store.contents import list_runs

STORE_VARIABLE = "TRULENS_JURY_STORE"
# Where the store and TruLens's database are, in words that hold no password.
PLACES_VARIABLE = "TRULENS_JURY_PLACES"

_RUNS_KEPT_OPEN = 4


class Source(NamedTuple):
    label: str
    # A saved run's question, or a recorded metric's name. A suite has none of its own.
    question: dict[str, Any] | str | None
    open: Callable[[], JuryRun | Suite]

    def asks_the_same(self, other: Source) -> bool:
        if isinstance(self.question, dict) and isinstance(other.question, dict):
            return load_question(self.question).same_as(load_question(other.question))
        return self.question == other.question


def saved_runs() -> dict[str, Source]:
    """Newest first, by a key that can stand in an address."""
    runs = list_runs(os.environ[STORE_VARIABLE])
    return {
        str(run["id"]): Source(
            f"{shortened(run['name'], 60)} (#{run['id']})",
            run["question"],
            partial(_loaded, run["id"], run["at"], run["judged"]),
        )
        for run in runs.to_dict("records")
    }


def recorded_runs() -> dict[str, Source]:
    """A run for each metric, app version and panel, the last one recorded first."""
    return {
        run.key: Source(shortened(run.title, 200), run.metric, cache(run.open))
        for run in _recorded().latest()
    }


# Shared by every visitor. It reads only what was recorded since it last looked.
@cache
def _recorded() -> RecordedRuns:
    return RecordedRuns(get_session(), os.environ[STORE_VARIABLE])


# Shared by every visitor. `at` and `judged` tell a run from one replaced or since grown.
@lru_cache(_RUNS_KEPT_OPEN)
def _loaded(run_id: int, at: object, judged: int) -> JuryRun | Suite:
    return load_saved(os.environ[STORE_VARIABLE], run_id)
