"""The one thread that runs the models, and the batches that it gathers from concurrent callers."""

from collections.abc import Callable, Sequence, Sized
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from itertools import islice
from typing import Any

from trulens_jury.calls.forks import RenewedAfterFork

# A larger batch is no faster on a CPU, and keeps other callers waiting.
BATCH_TOKENS = 2048


class _ModelThread(RenewedAfterFork):
    """torch spreads one batch over every core, so a second thread would only get in its way.

    Keeping torch off the callers' threads also makes `fork` safe: OpenMP hangs in a child
    process on a thread that used it in the parent.
    """

    def renew(self) -> None:
        self.executor = ThreadPoolExecutor(1, thread_name_prefix="trulens-jury-local")
        self.waiting: list[_Request[Any, Any]] = []


class _Request[Input: Sized, Output]:
    def __init__(
        self,
        run_batch: Callable[[list[Input]], Sequence[Output]],
        inputs: Sequence[Input],
    ) -> None:
        self.run_batch = run_batch
        self.inputs = inputs
        self.result: Future[list[Output]] = Future()
        self.unanswered: dict[int, set[int]] = {}  # length -> positions in `inputs`
        self._outputs: dict[int, Output] = {}
        for position, each in enumerate(inputs):
            self.unanswered.setdefault(len(each), set()).add(position)

    def answer(self, length: int, position: int, output: Output) -> None:
        self._outputs[position] = output
        self.unanswered[length].remove(position)
        if not self.unanswered[length]:
            del self.unanswered[length]
        if not self.unanswered:
            self.result.set_result([self._outputs[at] for at in range(len(self.inputs))])


_thread = _ModelThread()


def on_model_thread[Output](work: Callable[[], Output]) -> Output:
    return _thread.executor.submit(work).result()


def run_batched[Input: Sized, Output](
    run_batch: Callable[[list[Input]], Sequence[Output]],
    inputs: Sequence[Input],
) -> list[Output]:
    """One output an input, computed along with other callers' inputs of the same length.

    A caller queues for one batch at a time, so a long text holds up nobody for long, and a lone
    caller never waits for company.
    """
    if not inputs:
        return []
    request = _Request(run_batch, inputs)
    _thread.waiting.append(request)
    try:
        while not request.result.done():
            turn: Future[Any] = _thread.executor.submit(_take_turn, request)
            wait([turn, request.result], return_when=FIRST_COMPLETED)
    finally:
        _thread.waiting.remove(request)
    return request.result.result()


def _take_turn[Input: Sized, Output](first: _Request[Input, Output]) -> None:
    others = [
        request
        for request in _thread.waiting.copy()
        if request is not first and request.run_batch == first.run_batch
    ]
    # Where a shared batch fails, the fault may be another caller's.
    for company in (others, []):
        if first.result.done():
            return
        try:
            _run_one_batch(first, company)
            return
        except Exception as error:
            if not company:
                first.result.set_exception(error)


def _run_one_batch[Input: Sized, Output](
    first: _Request[Input, Output], others: list[_Request[Input, Output]]
) -> None:
    length = next(iter(first.unanswered))
    alike = (
        (request, position)
        for request in [first, *others]
        if not request.result.done()
        for position in request.unanswered.get(length, ())
    )
    batch = list(islice(alike, max(1, BATCH_TOKENS // length)))
    outputs = first.run_batch([request.inputs[position] for request, position in batch])
    for (request, position), output in zip(batch, outputs, strict=True):
        request.answer(length, position, output)
