"""The `with` statement for anything that has a `close`."""

from abc import ABC, abstractmethod
from typing import TypeVar

Self = TypeVar("Self")


class Closing(ABC):
    @abstractmethod
    def close(self) -> None: ...

    def __enter__(self: Self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()
