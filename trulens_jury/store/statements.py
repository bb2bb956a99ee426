"""Reading, writing and deleting many records with few statements."""

from collections.abc import Collection, Iterable, Iterator
from itertools import batched, chain
from typing import Any

from sqlalchemy import Column, Connection, Select, Table, bindparam, delete

# SQLite before 3.32 takes 999 parameters in a statement, and PostgreSQL takes 1 GB.
_PARAMETERS_A_STATEMENT = 960
_BYTES_A_STATEMENT = 2**26


def put(
    connection: Connection, table: Table, records: Collection[Any], *, replace: bool = False
) -> None:
    """Many records a statement: a driver lets go of the GIL for each, and jurors then hold it."""
    names = table.c.keys()
    keys = table.primary_key.columns.keys()
    mark = "?" if connection.dialect.paramstyle == "qmark" else "%s"
    record = f"({', '.join([mark] * len(names))})"
    changes = ", ".join(f"{name} = excluded.{name}" for name in names if name not in keys)
    on_conflict = f"UPDATE SET {changes}" if replace else "NOTHING"
    longest = max((len(text or " ") for *_, text in records), default=1)
    at_once = max(min(_PARAMETERS_A_STATEMENT // len(names), _BYTES_A_STATEMENT // longest), 1)
    # In key order, so that two writers cannot deadlock in PostgreSQL.
    for batch in batched(sorted(records), at_once):
        connection.exec_driver_sql(
            f"INSERT INTO {table.name} ({', '.join(names)}) "
            f"VALUES {', '.join([record] * len(batch))} "
            f"ON CONFLICT ({', '.join(keys)}) DO {on_conflict}",
            tuple(chain.from_iterable(batch)),
        )


def select_among(
    connection: Connection, query: Select[Any], column: Column[Any], values: Iterable[Any]
) -> Iterator[Any]:
    among = query.where(column.in_(bindparam("among", expanding=True)))
    for batch in batched(sorted(values), _PARAMETERS_A_STATEMENT):
        yield from connection.execute(among, {"among": batch}).all()


def delete_among(connection: Connection, column: Column[Any], values: Iterable[Any]) -> None:
    for batch in batched(sorted(values), _PARAMETERS_A_STATEMENT):
        connection.execute(delete(column.table).where(column.in_(batch)))


def scan(connection: Connection, query: Select[Any]) -> Iterator[Any]:
    """Every record of `query`, without holding them all in memory."""
    yield from connection.execute(query, execution_options={"yield_per": 1000})
