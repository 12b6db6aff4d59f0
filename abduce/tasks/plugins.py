"""Channels, kinds, selectors and metrics by name: abduce's own, and those of other packages.

A data file only ever gives a name. What it can lead to is what the user has installed.
"""

from collections.abc import Iterator, Mapping
from functools import cached_property
from typing import Any, TypeVar

from abduce.errors import InputError

T = TypeVar("T")


class Extensions(Mapping[str, T]):
    """The built-in items, then those passed as objects, then those of an entry point group."""

    def __init__(self, group: str, built_in: Mapping[str, T]) -> None:
        self.built_in = dict(built_in)
        self._group = group
        self._loaded = dict(built_in)

    def named(self, name: object) -> T:
        """Raises `InputError`, listing the choices, if there is none of that name."""
        if not isinstance(name, str) or name not in self:
            what = self._group.removeprefix("abduce.").removesuffix("s")
            raise InputError(f"unknown {what} {name!r}: choose from {', '.join(self)}")
        return self[name]

    def add(self, name: str, item: T) -> str:
        """Let this process find `item` by `name`, as files written from now on will call it."""
        if self.built_in.get(name, item) is not item:
            raise InputError(f"the name {name!r} is abduce's own: give yours another")
        self._loaded[name] = item
        return name

    @cached_property
    def _installed(self) -> dict[str, Any]:
        from importlib.metadata import entry_points  # slow, and built-in names never need it

        return {point.name: point for point in entry_points(group=self._group)}

    def __getitem__(self, name: str) -> T:
        if name not in self._loaded:
            point = self._installed[name]
            try:
                self._loaded[name] = point.load()
            except Exception as error:
                raise InputError(f"cannot load {name!r} from {point.value}: {error!r}") from error
        return self._loaded[name]

    def __iter__(self) -> Iterator[str]:
        return iter(dict.fromkeys([*self._loaded, *sorted(self._installed)]))

    def __len__(self) -> int:
        return len(self._loaded.keys() | self._installed.keys())


def extensions(group: str, built_in: Mapping[str, T]) -> Extensions[T]:
    return Extensions(group, built_in)
