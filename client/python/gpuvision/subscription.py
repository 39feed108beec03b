"""A stream of results."""

import math
import time
import warnings
from collections import Counter
from collections.abc import Iterator

import zmq

from .closing import Closing
from .control import milliseconds
from .errors import GapWarning, Timeout
from .lifeline import Lifeline
from .target import Socket
from .wire import Message

# Topics whose messages do not follow the frames, and so have no gaps.
UNSEQUENCED = ("status", "event")
# Seconds for which `latest` passes over messages. A daemon can send them faster than Python takes them.
LONGEST_CATCH_UP = 0.5
# Seconds between two looks at the lifeline during a silence.
TENDING = 0.25


class Subscription(Closing, Iterator[Message]):
    """Iterates over messages in order. `Client.subscribe` makes one; use it from one thread at a time."""

    def __init__(self, socket: Socket, timeout: float | None, lifeline: Lifeline | None = None) -> None:
        self._socket = socket
        self._lifeline = lifeline
        self._successor: Socket | None = None
        self._timeout = timeout
        self._last: dict[str, tuple[str, int]] = {}
        self._passed: Counter[str] = Counter()
        self.missed = 0
        """The sum of `Message.missed` so far."""

    def __next__(self) -> Message:
        return self.receive()

    def receive(self, timeout: float | None = None) -> Message:
        """The next message. The first gap gives a GapWarning. `timeout` overrides the subscription's own."""
        complete = self.missed == 0
        message = self._decode(self._take(timeout))
        if complete and message.missed:
            warnings.warn(
                f"no {message.topic} message came for {message.missed} frames before seq {message['seq']}; "
                "Message.missed counts this gap and later ones",
                GapWarning,
                stacklevel=2,
            )
        return message

    def latest(self, timeout: float | None = None) -> Message:
        """The newest message, passing over those that wait before it: for displays and control loops."""
        parts = self._take(timeout)
        deadline = time.monotonic() + LONGEST_CATCH_UP
        while self._socket.poll(0) and time.monotonic() < deadline:
            self._passed[parts[0].bytes.decode()] += 1
            parts = self._socket.recv_multipart(copy=False)
        return self._decode(parts)

    def close(self) -> None:
        for each in (self._socket, self._successor, self._lifeline):
            if each:
                each.close()

    def __del__(self) -> None:
        self.close()

    def _take(self, timeout: float | None) -> list[zmq.Frame]:
        timeout = self._timeout if timeout is None else timeout
        if not (
            self._wait(self._lifeline, timeout)
            if self._lifeline
            else self._socket.poll(milliseconds(timeout))
        ):
            raise Timeout(f"no message came within {timeout:g} s")
        return self._socket.recv_multipart(copy=False)

    def _wait(self, lifeline: Lifeline, timeout: float | None) -> bool:
        deadline = time.monotonic() + (math.inf if timeout is None else timeout)
        while not self._poll(min(TENDING, deadline - time.monotonic())):
            if renewed := lifeline.tend():
                if self._successor:
                    self._successor.close()
                self._successor = renewed
            if time.monotonic() >= deadline:
                return False
        lifeline.note_message()
        return True

    def _poll(self, seconds: float) -> bool:
        """Of a doubted socket and its successor, the first to bring a message is kept, so none is lost."""
        if not self._successor:
            return bool(self._socket.poll(milliseconds(seconds)))
        ready = zmq.select([self._socket, self._successor], [], [], max(seconds, 0))[0]
        if ready:
            if self._socket not in ready:
                self._socket, self._successor = self._successor, self._socket
            self._successor.close()
            self._successor = None
        return bool(ready)

    def _decode(self, parts: list[zmq.Frame]) -> Message:
        message = Message(parts[1:], parts[0].bytes.decode())
        if message.topic not in UNSEQUENCED:
            self._count_gap(message)
        return message

    def _count_gap(self, message: Message) -> None:
        run, seq = message.header["run"], message.header["seq"]
        passed = self._passed.pop(message.topic, 0)
        if message.topic in self._last:
            last_run, last_seq = self._last[message.topic]
            message.missed = max(0, (seq - last_seq - 1 if run == last_run else seq) - passed)
            self.missed += message.missed
        self._last[message.topic] = (run, seq)
