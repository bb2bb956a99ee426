"""From the path or URL that names a store to the address of its database."""

import os
import re
from pathlib import Path

from sqlalchemy import URL, make_url
from sqlalchemy.exc import ArgumentError

from trulens_jury.store.errors import NotAStoreError

Location = str | os.PathLike[str] | URL

_CONNECT_WAIT_SECONDS = 10
# Also a URL that `Path` has left with one slash, and libpq's "host=... password=...".
_NOT_A_PATH = re.compile(r"://|^[a-z][\w+]+:[/\\]|\bpassword=")


def url_of(location: Location) -> URL:
    if not isinstance(location, str | os.PathLike | URL):
        raise TypeError(f"A store is a path or a URL, not {type(location).__name__}.")
    if not isinstance(location, URL) and not _NOT_A_PATH.search(os.fspath(location)):
        return _sqlite_url(os.fspath(location))
    unreadable = NotAStoreError(
        "Cannot read the store's URL. Write it as postgresql://user:password@host:port/database, "
        "with any @ in the password as %40."
    )
    try:
        url = make_url(location if isinstance(location, URL) else str(location))
    except ArgumentError, ValueError:
        raise unreadable from None
    if "@" in f"{url.host}{url.database}" and url.password:
        raise unreadable
    backend = url.get_backend_name()
    if backend == "sqlite":
        return _sqlite_url(url.database or "")
    if backend not in ("postgresql", "postgres"):
        raise NotAStoreError(f"A store cannot be kept in {backend}. Use SQLite or PostgreSQL.")
    # Asked for no encoding, a database made in the C locale answers in bytes.
    defaults = {"connect_timeout": str(_CONNECT_WAIT_SECONDS), "client_encoding": "utf8"}
    return url.set(
        drivername=f"postgresql+{url.drivername.partition('+')[2] or 'psycopg'}",
        query={**defaults, **url.query},
    )


def _sqlite_url(path: str) -> URL:
    if path in ("", ":memory:"):
        raise NotAStoreError("The store needs a file's name. In Python, store=None saves nothing.")
    return URL.create("sqlite", database=str(Path(path).expanduser().absolute()))
