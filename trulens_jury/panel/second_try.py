"""Asks again, at the end of a run, for the votes that were lost through no fault of their row."""

from collections.abc import Callable, Collection, Generator, Iterable, Sequence
from contextlib import closing
from math import inf
from typing import Any

from trulens_jury.panel.events import Decided, Job, News

# Polls the jobs once. It first half-opens the circuit breakers of the jurors that are named.
Ask = Callable[[Sequence[Job], Collection[str]], Generator[News]]


def with_second_tries(ask: Ask, jobs: Sequence[Job]) -> Generator[News]:
    """A job that is tried again is `Decided` again. Tries go on while they win votes back."""
    losses = _Losses()
    yield from watched(ask(jobs, ()), losses.note)
    lost_before = inf
    while 0 < len(losses.rows) < 0.9 * lost_before:
        lost_before = len(losses.rows)
        # One row for each juror shows whether the rest would only wait for it in vain.
        trials = {name: key for key, row in losses.rows.items() for name in row.worth_retrying}
        losses.down = set()
        yield from watched(ask(losses.take(set(trials.values()), trials), trials), losses.note)
        if back := trials.keys() - losses.down:
            yield from watched(ask(losses.take(list(losses.rows), back), back), losses.note)


def watched(news: Generator[News], watch: Callable[[News], None]) -> Generator[News]:
    """`news`, shown to `watch` first. A KeyboardInterrupt that is thrown in is passed on."""
    with closing(news):
        for events in news:
            try:
                watch(events)
                yield events
            except KeyboardInterrupt as interrupt:
                last_events = news.throw(interrupt)
                watch(last_events)
                yield last_events


class _Losses:
    def __init__(self) -> None:
        self.rows: dict[Any, Decided] = {}
        self.down: set[str] = set()

    def note(self, events: News) -> None:
        for event in events:
            if isinstance(event, Decided):
                if event.worth_retrying:
                    self.rows[event.job.key] = event
                lost = {
                    v.juror for v in event.decision.votes if v.is_lost and not v.is_lost_to_input
                }
                self.down |= lost - event.job.known.keys()

    def take(self, keys: Iterable[Any], jurors: Collection[str]) -> list[Job]:
        """These rows' jobs, each knowing all of its votes but those that `jurors` may yet cast."""
        jobs = []
        for key in keys:
            if again := self.rows[key].worth_retrying.intersection(jurors):
                row = self.rows.pop(key)
                jobs.append(row.job.knowing(v for v in row.decision.votes if v.juror not in again))
        return jobs
