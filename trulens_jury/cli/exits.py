"""How a command ends: a distinct code for each cause, and a message in place of a traceback."""

import atexit
import gc
import os
import sys
import traceback
from enum import IntEnum
from typing import Any, NoReturn

import click

from trulens_jury import errors
from trulens_jury.cli.terminal import notices, tell


class Exit(IntEnum):
    GATE_MISSED = 1
    BAD_INPUT = 2
    ROWS_FAILED = 3
    JURORS_DOWN = 4
    STORAGE = 5
    CAP_REACHED = 6
    UNEXPECTED = 70
    INTERRUPTED = 130
    PIPE_CLOSED = 141


# The library words its remedies for Python. These stand in for them.
_REMEDIES: dict[type[errors.RemediableError], str] = {
    errors.MissingColumnError: "Rename one, or map it: --column {name}=COLUMN.",
    errors.MissingFieldError: "--{name}.",
    errors.NoPriceError: "Give each a price in the jury file: dollars a vote, or 0.",
    errors.NoRunsError: "Make one with trulens-jury run.",
    errors.SuiteNotRunError: "",
    errors.UnknownAggregationError: "",
    errors.UnknownItemError: "Items are the data's ids, or row numbers from 0.",
}


def stop(code: Exit, message: str) -> NoReturn:
    tell(message, "red")
    sys.exit(code)


class Command(click.Command):
    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        sections: dict[str, list[tuple[str, str]]] = {}
        for option in self.get_params(ctx):
            if isinstance(option, click.Option) and (record := option.get_help_record(ctx)):
                sections.setdefault(getattr(option, "section", "Options"), []).append(record)
        for title, records in sections.items():
            with formatter.section(title):
                formatter.write_dl(records, col_max=24)

    def invoke(self, ctx: click.Context) -> Any:
        _collect_garbage_seldom(ctx)
        try:
            with notices():
                return super().invoke(ctx)
        except click.ClickException:
            raise
        except KeyboardInterrupt, click.Abort:
            stop(Exit.INTERRUPTED, "\nInterrupted. What was saved is kept.")
        except BrokenPipeError:
            _drop_unwritten_output()
            sys.exit(Exit.PIPE_CLOSED)
        except Exception as error:
            _drop_unwritten_output()
            code = _code_for(error)
            stop(code, traceback.format_exc() if code is Exit.UNEXPECTED else _message(error))


def _message(error: Exception) -> str:
    message = str(error)
    if isinstance(error, OSError) and error.strerror:
        message = f"{error.filename}: {error.strerror}." if error.filename else f"{error.strerror}."
    elif isinstance(error, errors.RemediableError) and type(error) in _REMEDIES:
        message = f"{error.problem} {_REMEDIES[type(error)].format(name=error.name)}".strip()
    return f"Error: {message}"


def _drop_unwritten_output() -> None:
    """Or Python would try it again at exit, complain, and change the exit code."""
    try:
        sys.stdout.flush()
    except OSError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def _collect_garbage_seldom(ctx: click.Context) -> None:
    """Imports and saved runs make objects that last; scanning them took a third of the time."""
    usual = gc.get_threshold()
    gc.set_threshold(100_000)
    ctx.call_on_close(lambda: gc.set_threshold(*usual))
    atexit.register(gc.freeze)


def _code_for(error: Exception) -> Exit:
    if isinstance(error, ValueError | TypeError | ImportError | FileNotFoundError):
        return Exit.BAD_INPUT
    from trulens_jury.batches.job import BatchError
    from trulens_jury.costs.budget import BudgetError
    from trulens_jury.panel.health import PanelDownError
    from trulens_jury.store.store import StoreError

    if isinstance(error, BudgetError):
        return Exit.CAP_REACHED
    if isinstance(error, PanelDownError | BatchError):
        return Exit.JURORS_DOWN
    return Exit.STORAGE if isinstance(error, StoreError | OSError) else Exit.UNEXPECTED
