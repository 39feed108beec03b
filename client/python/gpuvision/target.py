"""Which daemon to talk to, and with which keys. The defaults are gvctl's."""

import ipaddress
import json
import os
import re
import socket
from pathlib import Path
from urllib.parse import urlsplit

import zmq

from .errors import Error

Socket = zmq.Socket[bytes]

KEY_LENGTH = 40
KEEPALIVE_IDLE_S, KEEPALIVE_PROBES = 5, 10


def probe(path: str | Path) -> OSError | None:
    """Why the ipc socket at this path cannot be reached, or None."""
    with socket.socket(socket.AF_UNIX) as attempt:
        attempt.setblocking(False)
        try:
            attempt.connect(str(path))
        except OSError as error:
            return error
    return None


def _is_ours(folder: str) -> bool:
    return os.path.isdir(folder) and os.lstat(folder).st_uid == os.geteuid()


def find_control(name: str | None) -> str:
    """The user's own running daemon comes before the system's."""
    if not hasattr(os, "geteuid"):
        raise Error("no daemon runs on this system: give a control endpoint, as in tcp://rig:5555")
    tail = Path(f"gpuvision-{name}" if name else "gpuvision", "control.sock")
    if chosen := os.environ.get("GPUVISION_RUNTIME_DIR"):
        return f"ipc://{chosen / tail}"
    # Anyone can make a folder in /tmp, and another user's would let them stand in for the daemon.
    own = [os.environ.get("XDG_RUNTIME_DIR"), f"/tmp/gpuvision-{os.geteuid()}"]
    paths = [folder / tail for folder in own if folder and _is_ours(folder)] + ["/run" / tail]
    live = [path for path in paths if not isinstance(probe(path), FileNotFoundError | ConnectionRefusedError)]
    return f"ipc://{(live or paths)[0]}"


def is_local(endpoint: str) -> bool:
    if not endpoint.startswith("tcp://"):
        return True
    host = urlsplit(endpoint).hostname or ""
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def _load_keys(path: Path) -> tuple[bytes, bytes]:
    text = path.read_bytes()
    try:
        pair = json.loads(text)
        public, secret = pair["public"].encode(), pair["secret"].encode()
    except (ValueError, KeyError, TypeError, AttributeError):
        public = secret = b""
    if len(public) != KEY_LENGTH or len(secret) != KEY_LENGTH:
        raise Error(f"{path} is not a key file; `gvctl keygen` writes one")
    return public, secret


class Target:
    def __init__(
        self, control: str | None, name: str | None, server_key: str | None, key_file: str | Path | None
    ) -> None:
        if control and name:
            raise ValueError("give a control endpoint or a name, not both")
        # The environment describes one daemon, and says nothing of one that is picked by name.
        environment = {} if name else dict(os.environ)
        control = control or environment.get("GPUVISION_CONTROL")
        self.server_key = server_key or environment.get("GPUVISION_SERVER_KEY")
        if control and not re.fullmatch(r"ipc://.+|tcp://.+:\d+", control):
            raise ValueError(f"an endpoint is tcp://HOST:PORT or ipc://PATH, not {control!r}")
        if self.server_key and len(self.server_key) != KEY_LENGTH:
            raise ValueError(f"a server key is {KEY_LENGTH} characters of Z85")
        self._key_file = key_file or os.environ.get("GPUVISION_KEY_FILE")
        self.control = control or find_control(name)

    def _keys(self) -> tuple[bytes, bytes]:
        if self._key_file:
            return _load_keys(Path(self._key_file).expanduser())
        usual = Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config", "gpuvision", "client.key")
        # A made-up pair is enough for a daemon that lists no clients.
        return _load_keys(usual) if usual.exists() else zmq.curve_keypair()

    def socket(self, kind: int, endpoint: str, server_key: str | None) -> Socket:
        """A socket that is ready to connect to the endpoint."""
        keys = self._keys() if server_key else None
        made: Socket = zmq.Context.instance().socket(kind)
        made.linger = 0
        made.ipv6 = endpoint.startswith("tcp://[")
        # The far end of an idle connection may have lost power, and so have closed nothing.
        made.tcp_keepalive, made.tcp_keepalive_idle, made.tcp_keepalive_intvl = 1, KEEPALIVE_IDLE_S, 1
        made.tcp_keepalive_cnt = KEEPALIVE_PROBES
        if server_key and keys:
            made.curve_publickey, made.curve_secretkey = keys
            made.curve_serverkey = server_key.encode()
        return made

    def reach(self, endpoint: str) -> str:
        """An endpoint that the daemon named, as seen from here."""
        if endpoint.startswith("tcp://"):
            place, port = endpoint.rsplit(":", 1)
            if place in ("tcp://*", "tcp://0.0.0.0", "tcp://[::]"):
                remote = self.control.startswith("tcp://")
                return f"{self.control.rsplit(':', 1)[0] if remote else 'tcp://127.0.0.1'}:{port}"
        if is_local(endpoint) and not is_local(self.control):
            raise Error(f"the daemon offers {endpoint} only on its own machine")
        return endpoint
