"""What `evaluate` would ask for, and about what that would cost."""

from collections.abc import Hashable, Iterator, Mapping, Sequence
from contextlib import nullcontext
from dataclasses import asdict, dataclass
from itertools import batched
from typing import Any

from trulens_jury.base_jury import BaseJury
from trulens_jury.costs.forecast import Forecast
from trulens_jury.costs.rehearsal import guess_of_vote
from trulens_jury.formats import counted, dollars
from trulens_jury.jurors.judge import Judge
from trulens_jury.providers.batches.service import SHARE_OF_PRICE
from trulens_jury.questions.parameters import Case
from trulens_jury.rules.reason import one_line
from trulens_jury.runs.data import Data
from trulens_jury.runs.prepared import PreparedRows
from trulens_jury.runs.prepared_suite import prepared_suite
from trulens_jury.runs.usage import recall_usage
from trulens_jury.store.store import DEFAULT_STORE, Location, Store

# Of more cases than these, the longest are each played through, and the rest by a sample.
_LONGEST_CASES, _SAMPLED_CASES = 100, 400


@dataclass(frozen=True)
class JurorPlan:
    name: str
    saved_votes: int
    missing_votes: int
    cost_usd: float | None
    reusable: bool
    # To a model. None for a juror whose requests, if it makes any, cannot be seen.
    requests: int | None = None
    in_batches: bool = False
    # Whether the store has seen this juror's replies. If not, their length is assumed.
    is_learned: bool = False

    def __str__(self) -> str:
        parts = [f"{self.missing_votes:,} missing"]
        if self.requests:
            parts.append(counted(self.requests, "request") + " in batches" * self.in_batches)
        return f"{one_line(self.name)}: {', '.join(parts)}, {dollars(self.cost_usd)}"


@dataclass(frozen=True)
class Plan:
    """Reserves are left out, since nobody knows how often they will be needed."""

    rows: int
    flawed_rows: int
    saved_votes: int
    missing_votes: int
    cost_usd: float | None
    cost_is_partial: bool
    # The jury stops early, so it may not need every missing vote.
    is_upper_bound: bool
    jurors: tuple[JurorPlan, ...]

    def summary(self) -> dict[str, Any]:
        return {**asdict(self), "jurors": [asdict(juror) for juror in self.jurors]}

    def __str__(self) -> str:
        lines = [
            f"{counted(self.rows, 'row')}: {counted(self.saved_votes, 'vote')} saved, "
            f"{'up to ' if self.is_upper_bound else ''}{self.missing_votes:,} missing. "
            f"Estimate: {dollars(self.cost_usd, partial=self.cost_is_partial)}.",
            *(f"  {juror}" for juror in self.jurors),
        ]
        if any(juror.requests and juror.cost_usd and not juror.is_learned for juror in self.jurors):
            lines.append("The length of replies is assumed. Judge a few rows first to measure it.")
        if self.flawed_rows:
            lines.append(f"Rows that would fail for an empty or bad cell: {self.flawed_rows:,}.")
        return "\n".join(lines)


def plan(
    jury: BaseJury | Mapping[str, BaseJury],
    data: Data,
    *,
    columns: Mapping[str, Hashable] | None = None,
    arguments: Mapping[str, Any] | None = None,
    store: Location | None = DEFAULT_STORE,
    refresh: bool = False,
    batch: bool = False,
) -> Plan:
    """A dry run of `evaluate` with the same arguments. It asks no juror and creates no store."""
    if isinstance(jury, Mapping):
        suite = prepared_suite(jury, data, columns, arguments)
        prepared = {f"{name}: ": rows for name, rows in suite.items()}
    else:
        prepared = {"": PreparedRows(jury, data, columns, arguments)}
    with nullcontext() if store is None else Store(store) as opened:
        jurors = tuple(
            _juror_plan(prefix, judge, list(rows.cases.values()), opened, refresh, batch)
            for prefix, rows in prepared.items()
            for judge in rows.jury.panel.jurors
        )
    costs = [juror.cost_usd for juror in jurors if juror.missing_votes]
    known = [cost for cost in costs if cost is not None]
    return Plan(
        rows=max(rows.header.size for rows in prepared.values()),
        flawed_rows=len({at for rows in prepared.values() for at in rows.flawed_rows()}),
        saved_votes=sum(juror.saved_votes for juror in jurors),
        missing_votes=sum(juror.missing_votes for juror in jurors),
        cost_usd=float(sum(known)) if known or not costs else None,
        cost_is_partial=None in costs,
        is_upper_bound=any(rows.jury.panel.polling != "all" for rows in prepared.values()),
        jurors=jurors,
    )


def _juror_plan(
    prefix: str, judge: Judge, cases: list[Case], store: Store | None, refresh: bool, batch: bool
) -> JurorPlan:
    saved, missing = _saved_and_missing(judge, cases, store, refresh)
    name, reusable = prefix + judge.name, judge.identified
    if not missing:
        return JurorPlan(name, saved, 0, 0.0, reusable, requests=0)
    forecast = Forecast(judge)
    recall_usage(store, [forecast])
    guesses = (
        []
        if judge.asks is None
        else [(guess_of_vote(judge, case), weight) for case, weight in _sample(missing)]
    )
    cost = None
    if judge.price is not None:
        cost = judge.price * len(missing)
    elif forecast.is_listed:
        cost = sum(weight * forecast.expected(guess) for guess, weight in guesses)
    in_batches = batch and judge.can_be_batched
    requests = sum(weight * guess.requests for guess, weight in guesses)
    return JurorPlan(
        name,
        saved,
        len(missing),
        cost * SHARE_OF_PRICE if cost and in_batches else cost,
        reusable,
        requests if judge.can_be_replayed else None,
        in_batches,
        is_learned=bool(forecast.past.votes) or judge.price is not None,
    )


def _saved_and_missing(
    judge: Judge, cases: list[Case], store: Store | None, refresh: bool
) -> tuple[int, list[Case]]:
    if store is None:
        return 0, cases
    keyed = [(judge.vote_key(case), case) for case in cases]
    is_there = store.exists()
    found = store.votes([key for key, _ in keyed if key]) if is_there and not refresh else {}
    # Identical rows share a key, and so one vote.
    missing = {key or at: case for at, (key, case) in enumerate(keyed) if key not in found}
    return sum(key in found for key, _ in keyed), list(missing.values())


def _sample(cases: Sequence[Case]) -> Iterator[tuple[Case, int]]:
    """Cases, each with how many of about its length it stands for."""
    by_length = sorted(cases, key=lambda case: -sum(len(str(v)) for v in case.arguments.values()))
    yield from ((case, 1) for case in by_length[:_LONGEST_CASES])
    rest = by_length[_LONGEST_CASES:]
    for alike in batched(rest, len(rest) // _SAMPLED_CASES + 1):
        yield alike[len(alike) // 2], len(alike)
