"""Starting and stopping the TruLens dashboard, with the Jury page in it."""

import json
import os
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path
from typing import IO, Any

from sqlalchemy import URL, make_url
from sqlalchemy.exc import ArgumentError

from trulens_jury.rules.reason import printable
from trulens_jury.store.store import DEFAULT_STORE, Location, Store

HOST = "127.0.0.1"
# The server's exit status when what it was given is not a TruLens database.
REFUSED = 65

_START_SECONDS = 180
_DEFAULT_DATABASE = "sqlite:///default.sqlite"


class Dashboard:
    """A running dashboard. It ends with `stop`, a `with` block, or the program that started it."""

    def __init__(self, process: subprocess.Popen[bytes], port: int) -> None:
        self.url = f"http://{HOST}:{port}/Jury"
        self._process = process

    def stop(self) -> None:
        self._process.kill()
        self._process.communicate()

    def __enter__(self) -> Dashboard:
        return self

    def __exit__(self, *exception: object) -> None:
        self.stop()

    def __repr__(self) -> str:
        return f"<Dashboard at {self.url}>"


# A dashboard whose handle is dropped keeps serving: its pipe stays open here.
_started: list[Dashboard] = []


def run_dashboard(
    session: Any = None,
    *,
    store: Location = DEFAULT_STORE,
    database: str | os.PathLike[str] | None = None,
    port: int | None = None,
    block: bool = False,
) -> Dashboard:
    """Serve the TruLens dashboard with its Jury page, to this machine only.

    The page shows the runs in `store`, and the decisions that apps recorded in `session` or in
    `database`, a path or URL. Given neither, it reads this program's session, or default.sqlite.
    `block` serves until Ctrl-C.
    """
    if find_spec("trulens.dashboard") is None:
        raise ImportError("The dashboard is not installed. Install the `dashboard` extra.")
    with Store(store) as opened:
        opened.exists()  # Refuses what is not a store.
    port = _free_port(port)
    settings = {"store": _spelled_out(store), "port": port, **_trulens_database(session, database)}
    settings["places"] = (
        f"Runs and overrides are in {opened.shown}. "
        f"Recorded apps are read from {shown_database(settings['database'] or _DEFAULT_DATABASE)}."
    )
    with tempfile.TemporaryFile() as log:
        process = subprocess.Popen(
            [sys.executable, "-m", "trulens_jury.dashboard.server"],
            stdin=subprocess.PIPE,
            stdout=log,
            stderr=log,
            # TruLens imports LiteLLM, which would fetch its price list.
            env={**os.environ, "LITELLM_LOCAL_MODEL_COST_MAP": "True"},
            # Interrupting a notebook's cell signals its whole process group.
            start_new_session=True,
        )
        dashboard = Dashboard(process, port)
        try:
            _start(process, settings, log)
        except BaseException:
            dashboard.stop()
            raise
    _started.append(dashboard)
    ending = "Ctrl-C stops it" if block else "It stops when this program ends"
    print(f"The dashboard is at {dashboard.url}  ({ending}.)\n{settings['places']}", flush=True)
    if block:
        with dashboard, suppress(KeyboardInterrupt):
            raise RuntimeError(f"The dashboard stopped by itself, with status {process.wait()}.")
    return dashboard


def shown_database(database: str) -> str:
    """A file's whole path, or a URL without its password and options."""
    try:
        url = make_url(database)
    except ArgumentError, ValueError:
        return "that URL"
    if url.get_backend_name() == "sqlite":
        return str(Path(url.database or "").absolute())
    return url.set(query={}).render_as_string()


def _start(process: subprocess.Popen[bytes], settings: dict[str, Any], log: IO[bytes]) -> None:
    assert process.stdin is not None
    # Through a pipe, because other users can read a command line, and a URL may hold a password.
    process.stdin.write(f"{json.dumps(settings)}\n".encode())
    process.stdin.flush()
    deadline = time.monotonic() + _START_SECONDS
    while process.poll() is None and time.monotonic() < deadline:
        with suppress(OSError), socket.create_connection((HOST, settings["port"]), timeout=1):
            return
        time.sleep(0.05)
    log.seek(0)
    said = printable(log.read().decode(errors="replace")).strip().rpartition("\n")[2]
    if process.returncode == REFUSED:
        raise ValueError(said)
    raise RuntimeError(f"The dashboard did not start. Its last words: {said or 'none'}")


def _trulens_database(session: Any, database: str | os.PathLike[str] | None) -> dict[str, Any]:
    if session is not None and database is not None:
        raise ValueError("Pass a session or a database, not both.")
    if session is None and database is None and "trulens.core.session" in sys.modules:
        from trulens.core.session import TruSession

        session = TruSession()
    if session is not None:
        if not hasattr(session, "connector"):
            raise TypeError("session must be a TruSession. Pass a path as store= or database=.")
        session.force_flush()
        tables = session.connector.db
        return {"database": _spelled_out(tables.engine.url), "prefix": tables.table_prefix}
    if database is not None and "://" not in str(database):
        database = f"sqlite:///{Path(database).expanduser().absolute()}"
    return {"database": database, "prefix": None}


def _spelled_out(location: Location) -> str:
    if isinstance(location, URL):
        return location.render_as_string(hide_password=False)
    return os.fspath(location)


def _free_port(port: int | None) -> int:
    try:
        with socket.create_server((HOST, port or 0)) as probe:
            return int(probe.getsockname()[1])
    except (OSError, OverflowError, TypeError) as error:
        raise ValueError(
            f"Cannot listen on port {port!r}: {error}. Choose another, or leave it out."
        ) from None
