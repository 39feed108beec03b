"""Notices that a silent subscription has lost its daemon, and finds the daemon again."""

import json
import logging
import time
from collections.abc import Callable
from typing import Any

import zmq

from .target import Socket, Target

# Seconds of silence before the daemon is asked for its status, and that its answer may take.
QUIET, PATIENCE = 2.0, 3.0

log = logging.getLogger("gpuvision")

Outlet = tuple[str, str | None]
"""A result socket's endpoint and server key."""


class Lifeline:
    """A machine that loses power closes no connection, and a subscriber sends nothing that would show it.

    So a control connection is kept beside the subscription, and shares its fate. No call waits.
    """

    def __init__(
        self,
        target: Target,
        outlet: Outlet,
        locate: Callable[[dict[str, Any]], Outlet],
        subscribe: Callable[[Outlet], Socket],
    ) -> None:
        self._target, self._outlet, self._locate, self._subscribe = target, outlet, locate, subscribe
        self._socket = self._connect()
        self._heard = time.monotonic()
        self._asked: float | None = None
        self._lost = False

    def _connect(self) -> Socket:
        socket = self._target.socket(zmq.REQ, self._target.control, self._target.server_key)
        socket.connect(self._target.control)
        return socket

    def close(self) -> None:
        self._socket.close()

    def note_message(self) -> None:
        self._heard = time.monotonic()

    def tend(self) -> Socket | None:
        """Called during a silence. Gives a new subscription once the old one may be dead."""
        now = time.monotonic()
        if self._asked is not None and self._socket.poll(0):
            self._asked, self._heard = None, now
            return self._follow(json.loads(self._socket.recv_multipart()[0]))
        if self._asked is not None and now - self._asked > PATIENCE:
            if not self._lost:
                log.warning("the daemon at %s does not answer; waiting for it", self._target.control)
            self._socket.close()
            self._socket, self._asked, self._lost = self._connect(), None, True
        if self._asked is None and now - self._heard > QUIET:
            self._socket.send_json({"cmd": "status"})
            self._asked = now
        return None

    def _follow(self, status: dict[str, Any]) -> Socket | None:
        if not status["ok"] or (self._locate(status) == self._outlet and not self._lost):
            return None
        self._outlet, self._lost = self._locate(status), False
        return self._subscribe(self._outlet)
