"""Pushes images to a stream source and pairs each with its result."""

import secrets
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from numpy.typing import ArrayLike

from . import wire
from .errors import Refused, Timeout
from .pair import Pair, arrays_of
from .subscription import Subscription
from .target import Socket

# Fewer than the daemon queues for a subscriber, so that no result is ever dropped.
AHEAD = 3
# After this much silence, in seconds, the daemon is asked whether it has refused something.
PATIENCE = 0.2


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
        self._last_error = ""

    def run(self, images: Iterable[ArrayLike | Pair], topic: str) -> Iterator[wire.Message]:
        waiting: deque[int] = deque()
        # Random, to tell our results from those of an earlier or another program's images.
        for frame_id, image in enumerate(images, 1 + secrets.randbits(48)):
            header = {"version": wire.VERSION, "frame_id": frame_id}
            self._socket.send_multipart([b"frame", *wire.encode(header, arrays_of(image))])
            waiting.append(frame_id)
            if len(waiting) == AHEAD:
                yield self._result_of(waiting.popleft(), topic)
        for frame_id in waiting:
            yield self._result_of(frame_id, topic)

    def _result_of(self, frame_id: int, topic: str) -> wire.Message:
        started = time.monotonic()
        doubt = ""
        while self._timeout is None or time.monotonic() - started < self._timeout:
            try:
                message = self._results.receive(PATIENCE)
            except Timeout:
                # An error may be about an earlier image, so it counts only if the silence goes on.
                if doubt:
                    raise Refused(doubt) from None
                doubt = self._reason_for_silence()
                continue
            if message.topic == "event" and message["level"] == "error":
                self._last_error = message["message"]
            elif message.topic == topic and message["frame_id"] == frame_id:
                self._last_error = ""
                return message
            elif message.topic == topic and 0 < message["frame_id"] - frame_id < AHEAD:
                raise Refused(self._refusal(self._status()) or self._last_error or "an image gave no result")
        raise Timeout(f"no result came for an image within {self._timeout:g} s")

    def _refusal(self, status: dict[str, Any]) -> str:
        source = status["source"]
        return (
            str(source["last_refusal"])
            if source.get("refused", 0) > self._before["source"]["refused"]
            else ""
        )

    def _reason_for_silence(self) -> str:
        """Empty while the daemon is still at work, or has yet to see an image of ours."""
        status = self._status()
        frames = status["frames"]
        if frames["acquired"] > frames["processed"] + frames["dropped"]:
            return ""
        if status["state"] == "stopped":
            return self._last_error or "the run has stopped"
        fault = status.get("message", "") if status["state"] == "fault" else ""
        seen = frames["acquired"] > self._before["frames"]["acquired"]
        return self._refusal(status) or ((self._last_error or fault) if seen else "")
