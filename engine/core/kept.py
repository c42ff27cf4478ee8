"""Keeps what was worked out from an immutable object, such as a table, for as long as that object lives."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from threading import Lock
from typing import Any, TypeVar
from weakref import WeakKeyDictionary

T = TypeVar("T")


@dataclass
class _Slot:
    making: Lock = field(default_factory=Lock)
    latest: tuple[object, Any] | None = None


_SLOTS: WeakKeyDictionary[Any, dict[Hashable, _Slot]] = WeakKeyDictionary()


def kept(owner: object, name: Hashable, make: Callable[[], T], inputs: object = None) -> T:
    """Returns what `make` gave under this name, and calls it again only if `inputs` have changed.

    The value must not refer to its owner. A second thread that wants it waits for the first.
    """
    slot = _SLOTS.setdefault(owner, {}).setdefault(name, _Slot())
    with slot.making:
        if slot.latest is None or slot.latest[0] != inputs:
            slot.latest = None
            slot.latest = inputs, make()
        value: T = slot.latest[1]
    return value
