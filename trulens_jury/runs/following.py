"""Following the votes of one jury, or of several at once, until their runs end."""

import threading
from collections.abc import Callable, Generator, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import closing
from contextvars import copy_context
from typing import NamedTuple

from trulens_jury.panel.many import News
from trulens_jury.runs.dispatch import Dispatcher
from trulens_jury.runs.progress import Progress
from trulens_jury.runs.recorder import RunRecorder

_SECONDS_BETWEEN_LOOKS = 0.1


class RunUnderWay(NamedTuple):
    recorder: RunRecorder
    dispatcher: Dispatcher


def follow(runs: Sequence[RunUnderWay], bar: Progress) -> None:
    """A jury that fails leaves the others to finish, and its error is raised after them."""

    def show() -> None:
        bar.show([run.recorder.tally for run in runs], [run.dispatcher.progress for run in runs])

    if len(runs) == 1:
        return _follow_one(runs[0], show)
    interrupted = threading.Event()

    def stop_if_interrupted() -> None:
        if interrupted.is_set():
            raise KeyboardInterrupt

    with ThreadPoolExecutor(len(runs), "jury-suite") as pool:
        try:
            tasks = [
                pool.submit(copy_context().run, _follow_one, run, stop_if_interrupted)
                for run in runs
            ]
            while wait(tasks, _SECONDS_BETWEEN_LOOKS).not_done:
                show()
        finally:
            # Only the main thread hears Ctrl-C.
            interrupted.set()
    show()
    for task in tasks:
        task.result()
    return None


def _follow_one(run: RunUnderWay, after_news: Callable[[], None]) -> None:
    with closing(run.recorder) as recorder:
        for jobs in recorder.rounds():
            with closing(run.dispatcher.news(jobs, recorder.store, recorder.save_inputs)) as news:
                for events in news:
                    try:
                        recorder.record(events)
                        after_news()
                    except KeyboardInterrupt as interrupt:
                        _hear_out(news, interrupt, recorder)


def _hear_out(news: Generator[News], interrupt: KeyboardInterrupt, recorder: RunRecorder) -> None:
    """`news` gives the votes that are on their way, and then raises `interrupt` again."""
    recorder.record(news.throw(interrupt))
    for events in news:
        recorder.record(events)
