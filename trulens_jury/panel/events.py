"""What goes into a run, and what comes out as it goes."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any, NamedTuple

from trulens_jury.questions.parameters import Case
from trulens_jury.votes import Decision, Vote


class Job(NamedTuple):
    # Hashable, and different for each job of a run.
    key: Any
    case: Case
    # Votes already cast on this case, by juror name. Those jurors are not asked.
    known: Mapping[str, Vote]

    def knowing(self, votes: Iterable[Vote]) -> Job:
        heard = (vote for vote in votes if vote.status != "skipped")
        new = {vote.juror: replace(vote, stands_in_for=None) for vote in heard}
        return self._replace(known={**self.known, **new})


class Arrived(NamedTuple):
    """A juror's call has ended, perhaps after its job was decided."""

    job: Job
    vote: Vote


class Decided(NamedTuple):
    job: Job
    decision: Decision
    # The jurors whose votes were lost to an open circuit, or in a queue of the run's own making.
    worth_retrying: frozenset[str] = frozenset()


News = list[Arrived | Decided]


class Undecided:
    """The jobs that have no decision yet, each knowing the votes that have arrived for it."""

    def __init__(self, jobs: Iterable[Job]) -> None:
        self._jobs = {job.key: job for job in jobs}

    @property
    def jobs(self) -> list[Job]:
        return list(self._jobs.values())

    def note(self, events: News) -> None:
        for event in events:
            if isinstance(event, Decided):
                self._jobs.pop(event.job.key, None)
            elif job := self._jobs.get(event.job.key):
                self._jobs[job.key] = job.knowing([event.vote])
