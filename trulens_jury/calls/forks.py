"""Threads and held locks do not survive `fork`, so whatever owns some starts afresh."""

import os
from abc import ABC, abstractmethod
from weakref import WeakSet

_living: WeakSet[RenewedAfterFork] = WeakSet()


class RenewedAfterFork(ABC):
    def __init__(self) -> None:
        self.renew()
        _living.add(self)

    @abstractmethod
    def renew(self) -> None:
        """Set up the state that belongs to one process."""


def _renew_all() -> None:
    for each in list(_living):
        each.renew()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_renew_all)
