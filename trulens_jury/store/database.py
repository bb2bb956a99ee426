"""Reaching the database behind a store: its schema's version, its locks and its faults."""

import os
import shutil
import sqlite3
import threading
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Self

from sqlalchemy import URL, Connection, Executable, create_engine, event, func, inspect, select
from sqlalchemy.exc import ArgumentError, DBAPIError
from tenacity import retry, retry_if_exception, stop_after_delay, wait_random

from trulens_jury.rules.reason import one_line
from trulens_jury.store.errors import NotAStoreError, StoreError
from trulens_jury.store.location import Location, url_of
from trulens_jury.store.tables import REVISIONS, VERSION

REMOVAL = "removal"

_LOCK_WAIT_SECONDS = 60
_SMALLEST_SQLITE_FILE = 512

# Alembic keeps the migration under way in module globals.
_migrating = threading.Lock()


class Database:
    """A SQLite file or a PostgreSQL database. Nothing is touched before the first transaction.

    Leaving a `with` block closes the connections, and the next transaction connects again.
    """

    def __init__(self, location: Location) -> None:
        url = url_of(location)
        self._file = Path(url.database or "") if url.get_backend_name() == "sqlite" else None
        # The query can hold a password too.
        self.shown = str(self._file or url.set(query={}).render_as_string(hide_password=True))
        self._is_current = False
        self._copy: TemporaryDirectory[str] | None = None
        self._connect_to(url)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self._engine.dispose()

    @property
    def is_read_only(self) -> bool:
        return self._copy is not None

    def exists(self) -> bool:
        """Whether there is a store here. One from an older release is brought up to date."""
        if self._file and not self._file.exists():
            return False
        if not self._is_current:
            self._check_file()
            if self._file and not _is_writable(self._file.resolve()):
                self._read_from_a_copy(self._file)
            with self.transaction() as connection:
                revision = self._revision(connection)
            if revision is None:
                return False
            if revision != REVISIONS[-1]:
                self._migrate()
                self.shrink()
            self._is_current = True
        return True

    def create_if_missing(self) -> None:
        if not self.exists():
            self._migrate()
            self._is_current = True

    def read(self, query: Executable) -> Sequence[Any]:
        if not self.exists():
            return []
        with self.transaction() as connection:
            return connection.execute(query).all()

    @contextmanager
    def transaction(self, *, alone: str | None = None) -> Iterator[Connection]:
        """Transactions that name the same thing as `alone` wait for each other."""
        with self._faults_explained(), self._engine.begin() as connection:
            if alone and self._file:
                connection.exec_driver_sql("BEGIN IMMEDIATE")
            elif alone:
                connection.execute(select(func.pg_advisory_xact_lock(_lock_number(alone))))
            yield connection

    @contextmanager
    def writing(self, *, alone: str | None = None) -> Iterator[Connection]:
        if self.is_read_only:
            raise StoreError(
                f"Cannot write to the store {self.shown}: it or its folder is read-only. "
                "Copy it to a folder that you can write to, and use the copy."
            )
        with self.transaction(alone=alone) as connection:
            # A write leaves out the records that exist, so none may be deleted while it lasts.
            if not self._file and alone != REMOVAL:
                connection.execute(select(func.pg_advisory_xact_lock_shared(_lock_number(REMOVAL))))
            yield connection

    def wipe_deleted(self) -> None:
        """Write a SQLite file anew and empty its log, since both keep what was deleted."""
        if not self._file:
            return
        with self._faults_explained(), self._engine.connect() as connection:
            connection.exec_driver_sql("VACUUM")
            is_busy = connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)").scalar()
        if is_busy:
            raise StoreError(
                f"The records are deleted, but another program is reading {self.shown}, so their "
                "bytes may still be in the file. Close that program, and call forget again."
            )

    def shrink(self) -> None:
        """Give disk space back, unless the disk is too full for that or someone is reading."""
        with suppress(StoreError):
            self.wipe_deleted()

    def _connect_to(self, url: URL) -> None:
        try:
            self._engine = create_engine(
                url,
                hide_parameters=True,
                pool_pre_ping=self._file is None,
                connect_args={"timeout": _LOCK_WAIT_SECONDS} if self._file else {},
            )
        except (ImportError, ArgumentError) as error:
            raise StoreError(
                f"The store {self.shown} names a driver that is not here ({error}). "
                "Install it, or start the URL with plain postgresql://."
            ) from None
        if self._file:
            event.listen(self._engine, "connect", _sync_at_checkpoints)

    def _read_from_a_copy(self, file: Path) -> None:
        """SQLite writes beside a file even to read it, and an older store must be migrated."""
        with self._faults_explained():
            self._copy = TemporaryDirectory(prefix="trulens-jury-")
            copy = Path(self._copy.name, "store.sqlite")
            for ending in ("", "-wal"):
                if (part := Path(f"{file.resolve()}{ending}")).exists():
                    shutil.copyfile(part, f"{copy}{ending}")
        self._connect_to(url_of(copy))

    def _check_file(self) -> None:
        # SQLite would take a one-byte file for an empty database, and write over it.
        file = self._file
        if file and (not file.is_file() or 0 < file.stat().st_size < _SMALLEST_SQLITE_FILE):
            raise self._refusal()

    def _revision(self, connection: Connection) -> str | None:
        tables = inspect(connection).get_table_names()
        if VERSION.name not in tables:
            # A server's database is often shared; a file that holds other tables is someone else's.
            if self._file and tables:
                raise self._refusal(of_trulens="trulens_alembic_version" in tables)
            return None
        revision: str | None = connection.scalar(select(VERSION))
        if revision not in REVISIONS:
            raise NotAStoreError(
                f"The store {self.shown} was written by a newer release (schema version "
                f"{revision!r}; this one knows {REVISIONS[-1]!r}). Upgrade trulens-jury."
            )
        return revision

    def _migrate(self) -> None:
        """In one transaction, so that a process killed half way leaves the store as it was."""
        from alembic import command, config

        if self._file:
            with self._faults_explained():
                self._file.parent.mkdir(parents=True, exist_ok=True)
                self._let_readers_and_a_writer_overlap()
        # Of two processes that open one store, the second waits and finds nothing to do.
        with _migrating, self.transaction(alone="migration") as connection:
            settings = config.Config(attributes={"connection": connection})
            settings.set_main_option("script_location", "trulens_jury.store:migrations")
            command.upgrade(settings, "head")

    # SQLite does not wait for the lock that a change of journal mode needs.
    @retry(
        retry=retry_if_exception(lambda error: "database is locked" in str(error)),
        wait=wait_random(0, 0.1),
        stop=stop_after_delay(_LOCK_WAIT_SECONDS),
        reraise=True,
    )
    def _let_readers_and_a_writer_overlap(self) -> None:
        with self._engine.connect() as connection:
            connection.exec_driver_sql("PRAGMA journal_mode=WAL")

    @contextmanager
    def _faults_explained(self) -> Iterator[None]:
        try:
            yield
        except (DBAPIError, OSError) as error:
            cause = one_line(str(error.orig if isinstance(error, DBAPIError) else error))
            if "file is not a database" in cause:
                raise self._refusal() from None
            if "disk image is malformed" in cause:
                raise NotAStoreError(
                    f"{self.shown} is damaged, perhaps copied only in part. "
                    "Restore it from a copy, or name another file as the store."
                ) from None
            # Not chained: a driver's frames hold the password.
            raise StoreError(
                f"Cannot use the store {self.shown}: {cause}. Check that it can be reached and "
                "written to, and that its disk is not full; then try again. "
                "What was saved before is kept."
            ) from None

    def _refusal(self, *, of_trulens: bool = False) -> NotAStoreError:
        what = "is TruLens's own database, not" if of_trulens else "is not"
        return NotAStoreError(
            f"{self.shown} {what} a trulens-jury store, and was left untouched. "
            "Name another file as the store."
        )


def _is_writable(file: Path) -> bool:
    as_now = os.access in os.supports_effective_ids
    return all(os.access(path, os.W_OK, effective_ids=as_now) for path in (file, file.parent))


def _lock_number(name: str) -> int:
    return zlib.crc32(f"trulens-jury {name}".encode())


def _sync_at_checkpoints(connection: sqlite3.Connection, _record: object) -> None:
    # With a write-ahead log, a commit then outlives a killed process without waiting for the disk.
    connection.execute("PRAGMA synchronous=NORMAL")
