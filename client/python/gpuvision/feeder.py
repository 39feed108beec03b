"""Pushes images to a stream source and pairs each with its result."""

import secrets
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from numpy.typing import ArrayLike

from . import wire
from .errors import Error, Refused, Timeout
from .subscription import Subscription
from .target import Socket

# Fewer than the daemon queues for a subscriber, so that no result is ever dropped.
AHEAD = 3
# After this much silence, in seconds, the daemon is asked whether it has refused something.
PATIENCE = 0.2


def _finished(status: dict[str, Any]) -> int:
    return int(status["frames"]["processed"] + status["frames"]["dropped"])


class Feeder:
    def __init__(
        self,
        socket: Socket,
        results: Subscription,
        status: Callable[[], dict[str, Any]],
        timeout: float | None,
    ) -> None:
        self._socket = socket
        self._results = results
        self._status = status
        self._timeout = timeout
        self._before = status()

    def run(self, images: Iterable[ArrayLike], topic: str) -> Iterator[wire.Message]:
        waiting: deque[int] = deque()
        # Random, to tell our results from those of an earlier or another program's images.
        for frame_id, image in enumerate(images, 1 + secrets.randbits(48)):
            header = {"version": wire.VERSION, "frame_id": frame_id}
            self._socket.send_multipart([b"frame", *wire.encode(header, {"image": image})])
            waiting.append(frame_id)
            if len(waiting) == AHEAD:
                yield self._result_of(waiting.popleft(), topic)
        for frame_id in waiting:
            yield self._result_of(frame_id, topic)

    def _result_of(self, frame_id: int, topic: str) -> wire.Message:
        started = time.monotonic()
        while self._timeout is None or time.monotonic() - started < self._timeout:
            try:
                message = self._results.receive(PATIENCE)
            except Timeout:
                self._raise_refusal()
                continue
            if message.topic == "event" and message["level"] == "error":
                raise Refused(message["message"])
            if message.topic == topic and message["frame_id"] == frame_id:
                return message
            if message.topic == topic and 0 < message["frame_id"] - frame_id < AHEAD:
                self._raise_refusal()
                raise Error("the daemon published no result for an image; its log says why")
        raise Timeout(f"no result came for an image within {self._timeout:g} s")

    def _raise_refusal(self) -> None:
        status = self._status()
        if status["source"].get("refused", 0) > self._before["source"]["refused"]:
            raise Refused(status["source"]["last_refusal"])
        # A fault that an earlier image caused lasts until the daemon has seen one of ours.
        seen = _finished(status) > _finished(self._before)
        if status["state"] == "stopped" or (status["state"] == "fault" and seen):
            raise Refused(status.get("message") or "the run has stopped", "state")
