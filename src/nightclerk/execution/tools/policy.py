"""How a tool is retried, and when calls to it stop being tried."""

import random
from dataclasses import dataclass

from nightclerk.core.errors import ErrorKind, ToolError, UsageError


@dataclass(frozen=True)
class Retry:
    """Make up to `attempts` attempts when one fails with a kind in `on`.

    The wait doubles from `delay`, with jitter, up to `max_delay` seconds. A `Retry-After` is honoured;
    one longer than `max_delay` ends the attempts.
    """

    attempts: int = 3
    delay: float = 0.2
    max_delay: float = 60
    on: tuple[ErrorKind, ...] = ("unavailable", "rate_limited")

    def __post_init__(self) -> None:
        if self.attempts < 1 or self.delay < 0 or self.max_delay < 0:
            raise UsageError(f"{self} needs at least one attempt, and no negative delay.")

    def _allows(self, failure: ToolError, attempts_made: int) -> bool:
        patient = (failure.retry_after or 0) <= self.max_delay
        return attempts_made < self.attempts and failure.kind in self.on and patient

    def _wait(self, failure: ToolError, attempts_made: int) -> float:
        backoff = min(self.delay * 2.0 ** min(attempts_made - 1, 32), self.max_delay)
        return (failure.retry_after or 0) + random.uniform(backoff / 2, backoff)


@dataclass(frozen=True)
class Breaker:
    """After `failures` failed calls in a row, send no more of them but for one probe every `cooldown` seconds."""

    failures: int = 5
    cooldown: float = 30

    def __post_init__(self) -> None:
        if self.failures < 1 or self.cooldown <= 0:
            raise UsageError(f"{self} needs at least one failure, and a cooldown above zero.")
