"""Progress and log messages, from a job to whoever is watching."""

from __future__ import annotations

import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, TypeVar

Listener = Callable[[dict[str, Any]], None]
Item = TypeVar("Item")
SHARE_BEFORE_ESTIMATES = 0.1


@dataclass(frozen=True)
class Progress:
    """A share of a job. Events are `{"message": text}` or `{"fraction", "step", "seconds_left"}`."""

    listener: Listener = lambda event: None
    step: str = ""
    start: float = 0.0
    stop: float = 1.0
    began: float = field(default_factory=time.monotonic)
    messages: list[str] = field(default_factory=list)

    def say(self, message: str) -> None:
        self.messages.append(message)
        self.listener({"message": message})

    def part(self, start: float, stop: float, step: str = "") -> Progress:
        return replace(self, step=step or self.step, start=self._whole(start), stop=self._whole(stop))

    def reach(self, fraction: float) -> None:
        done = self._whole(fraction)
        elapsed = time.monotonic() - self.began
        left = elapsed * (1 - done) / done if done > SHARE_BEFORE_ESTIMATES else None
        self.listener({"fraction": done, "step": self.step, "seconds_left": left})

    def track(self, items: Iterable[Item], total: int) -> Iterator[Item]:
        for number, item in enumerate(items, 1):
            yield item
            self.reach(number / total)

    def each(self, items: Sequence[Item]) -> Iterator[tuple[Item, Progress]]:
        """Every item with an equal share of this progress."""
        for number, item in enumerate(items):
            yield item, self.part(number / len(items), (number + 1) / len(items))

    def _whole(self, fraction: float) -> float:
        return self.start + fraction * (self.stop - self.start)


def describe(event: dict[str, Any]) -> str:
    """A progress event as one line, with the time estimate."""
    left = event["seconds_left"]
    if left is None:
        return str(event["step"])
    estimate = f"{round(left / 60)} min" if left > 90 else f"{5 * (int(left) // 5 + 1)} s"
    return f"{event['step']}, about {estimate} left"
