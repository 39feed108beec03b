"""Requests and replies over the control socket."""

import threading
from typing import Any

import zmq
from zmq.utils.monitor import recv_monitor_message

from .errors import Error, Refused, Timeout
from .target import Socket, Target, probe
from .wire import Message

HANDSHAKE_FAILURES = (
    zmq.EVENT_HANDSHAKE_FAILED_NO_DETAIL
    | zmq.EVENT_HANDSHAKE_FAILED_PROTOCOL
    | zmq.EVENT_HANDSHAKE_FAILED_AUTH
)


def milliseconds(seconds: float | None) -> int | None:
    return None if seconds is None else max(0, round(seconds * 1000))


class Control:
    """Connects at the first request, and again after one that went unanswered. Threads take turns."""

    def __init__(self, target: Target, connect_timeout: float) -> None:
        self._target = target
        self._connect_timeout = connect_timeout
        self._socket: Socket | None = None
        self._lock = threading.RLock()

    def exchange(self, parts: list[Any], timeout: float | None) -> Message:
        with self._lock:
            # A REQ socket cannot send while a reply is owed, as after a time-out or Ctrl-C.
            if not self._socket or not self._socket.poll(0, zmq.POLLOUT):
                self.close()
                self._socket = self._connect()
            self._socket.send_multipart(parts, zmq.NOBLOCK)
            if not self._socket.poll(milliseconds(timeout)):
                self.close()
                raise Timeout(
                    f"the daemon at {self._target.control} did not reply within {timeout:g} s, "
                    "and may still carry out the request"
                )
            reply = Message(self._socket.recv_multipart(copy=False))
        if not reply["ok"]:
            raise Refused(reply["error"]["message"], reply["error"]["code"])
        return reply

    def close(self) -> None:
        with self._lock:
            if self._socket:
                self._socket.close()
            self._socket = None

    def _connect(self) -> Socket:
        socket = self._target.socket(zmq.REQ, self._target.control, self._target.server_key)
        # Writable only once a daemon has shaken hands, so no request waits for a daemon that starts later.
        socket.immediate = True
        try:
            with socket.get_monitor_socket(HANDSHAKE_FAILURES) as monitor:
                try:
                    socket.connect(self._target.control)
                    if not socket.poll(milliseconds(self._connect_timeout), zmq.POLLOUT):
                        raise self._explain(recv_monitor_message(monitor)["event"] if monitor.poll(0) else 0)
                finally:
                    socket.disable_monitor()
        except BaseException:
            socket.close()
            raise
        return socket

    def _explain(self, failure: int) -> Error:
        endpoint = self._target.control
        if failure == zmq.EVENT_HANDSHAKE_FAILED_AUTH:
            return Refused(f"the daemon at {endpoint} does not list your key in security.clients", "denied")
        if failure:
            return Refused(f"the handshake with {endpoint} failed: server_key is wrong or missing", "denied")
        if endpoint.startswith("ipc://") and isinstance(
            probe(endpoint.removeprefix("ipc://")), PermissionError
        ):
            return Refused(
                f"you may not open {endpoint}: join the group gpuvision and log in again", "denied"
            )
        return Timeout(f"no daemon answers at {endpoint} within {self._connect_timeout:g} s")
