"""One job at a batch service, kept in step with the store so that a kill at any point is safe.

The job is saved before it is submitted. If we never hear that it was, we look for it at the
vendor. Its replies are saved before the vendor is told to delete them.
"""

import time
import uuid
from collections.abc import Iterator, Mapping
from contextlib import contextmanager

from trulens_jury.batches.juror import BatchedJuror
from trulens_jury.calls.failures import RequestError
from trulens_jury.providers.batches.service import Result, Status
from trulens_jury.providers.errors import failure_of
from trulens_jury.store.batches import BatchStore, SavedBatch, SavedRequest
from trulens_jury.store.errors import StoreError

# How long the vendor may take to list a job whose submission was cut short.
SECONDS_TO_APPEAR = 3.0
_CLOCK_DIFFERENCE = 3600


class BatchError(RuntimeError):
    """A batch service cannot be used, or a job was cancelled. Nothing that was bought is lost."""


class BatchJob:
    """Its methods raise `RequestError` for whatever goes wrong at the vendor."""

    def __init__(self, juror: BatchedJuror, store: BatchStore, saved: SavedBatch) -> None:
        self.juror, self.saved = juror, saved
        self._service, self._store = juror.service, store
        self.submit_failure: RequestError | None = None
        # Jobs that looked like ours, and turned out not to be.
        self._others: set[str] = set()

    @classmethod
    def new(cls, juror: BatchedJuror, store: BatchStore, requests: list[SavedRequest]) -> BatchJob:
        saved = SavedBatch(uuid.uuid4().hex[:20], juror.service_key, len(requests), time.time())
        store.save(saved, [request._replace(batch_id=saved.id) for request in requests])
        return cls(juror, store, saved)

    def submit(self, bodies: Mapping[str, bytes]) -> None:
        with self._asking_vendor():
            tagged = {f"{self.saved.id}_{key}": body for key, body in bodies.items()}
            self._note_id(self._service.submit(self.saved.id, tagged))

    def status(self) -> Status | None:
        """None if the vendor has no such job: it was never submitted, or has been deleted."""
        try:
            with self._asking_vendor():
                return (
                    self._service.status(self.saved.job_id) if self.saved.job_id else self._find()
                )
        except RequestError as failure:
            if failure.status == 404:
                return None
            raise

    def results(self) -> dict[str, Result]:
        """By request key."""
        assert self.saved.job_id
        with self._asking_vendor():
            results = self._service.results(self.saved.job_id)
            return {result.custom_id.partition("_")[2]: result for result in results}

    def cancel(self) -> bool:
        """False for a job that cannot yet be told from another program's."""
        if self.saved.job_id:
            with self._asking_vendor():
                self._service.cancel(self.saved.job_id)
        return self.saved.job_id is not None

    def keep(self, replies: Mapping[str, str]) -> None:
        self._store.collect(self.saved, replies)
        self.saved = self.saved._replace(is_collected=True)

    def delete(self) -> None:
        try:
            with self._asking_vendor():
                self._service.delete(self.saved.id, self.saved.job_id)
        except RequestError as failure:
            if not is_not_served(failure):
                raise
        self._store.delete_batch(self.saved)

    def _find(self) -> Status | None:
        tag, since = self.saved.id, self.saved.created_at - _CLOCK_DIFFERENCE
        time.sleep(min(max(self.saved.created_at + SECONDS_TO_APPEAR - time.time(), 0), 60))
        taken = self._others | {batch.job_id for batch in self._store.batches()}
        may_be_running = None
        for job_id in self._service.find(tag, since, self.saved.size):
            if job_id in taken:
                continue
            status = self._service.status(job_id)
            is_ours = self._service.is_ours(job_id, tag, status)
            if is_ours is None:
                may_be_running = status
            elif is_ours:
                self._note_id(job_id)
                return status
            else:
                self._others.add(job_id)
        return may_be_running

    def _note_id(self, job_id: str) -> None:
        self.saved = self.saved._replace(job_id=job_id)
        self._store.save(self.saved)

    @contextmanager
    def _asking_vendor(self) -> Iterator[None]:
        try:
            yield
        except RequestError, StoreError:
            raise
        except Exception as error:
            raise failure_of(error, self.juror.judge.secrets()) from None


def is_not_served(failure: RequestError) -> bool:
    return failure.status in (404, 405, 501)
