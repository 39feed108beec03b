"""Drives the built programs from outside, with nothing but pyzmq and NumPy."""

import json
import os
import signal
import subprocess
import time
from pathlib import Path

import numpy as np
import zmq

ROOT = Path(__file__).resolve().parents[2]
BUILD = ROOT / os.environ.get("GPUVISION_BUILD", "build")
DATA = Path(os.environ.get("GPUVISION_DATA", ROOT.parent / "shared" / "data"))
BACKEND = os.environ.get("GPUVISION_TEST_BACKEND", "cpu")
SANITIZED = "GPUVISION_SANITIZER" in os.environ
DEADLINE = float(os.environ.get("GPUVISION_TEST_DEADLINE", "60"))


def wait_for(condition, what="the condition", timeout=DEADLINE):
    """Returns the condition's first true value."""
    deadline = time.monotonic() + timeout
    while not (value := condition()):
        assert time.monotonic() < deadline, f"timed out waiting for {what}"
        time.sleep(0.01)
    return value


def set_options(settings):
    return [word for key, value in settings.items() for word in ("--set", f"{key}={json.dumps(value)}")]


def run_program(name, *arguments, **options):
    options.setdefault("timeout", 5 * DEADLINE)
    command = [str(word) for word in (BUILD / name, *arguments)]
    return subprocess.run(command, capture_output=True, text=True, check=False, **options)


def analyze(inputs, out, settings=None, *arguments):
    options = set_options({"backend": BACKEND, **(settings or {})})
    return run_program("gpuvisiond", "analyze", *inputs, "--out", out, *options, *arguments)


def read_table(path):
    return np.genfromtxt(path, delimiter=",", names=True, dtype=None, encoding="utf-8")


def open_socket(kind, endpoint, **options):
    socket = zmq.Context.instance().socket(kind)
    socket.linger = 0
    socket.rcvtimeo = socket.sndtimeo = int(DEADLINE * 1000)
    for name, value in options.items():
        setattr(socket, name, value)
    socket.connect(endpoint)
    return socket


def describe_arrays(arrays):
    return [{"name": name, "dtype": array.dtype.str, "shape": array.shape} for name, array in arrays.items()]


class Message(dict):
    """A header's members, with the arrays in .arrays and the topic in .topic."""

    def __init__(self, parts, topic=None):
        super().__init__(json.loads(parts[0]))
        self.topic = topic
        self.arrays = {
            entry["name"]: np.frombuffer(part, entry["dtype"]).reshape(entry["shape"])
            for entry, part in zip(self.get("arrays", []), parts[1:], strict=True)
        }


class Subscriber:
    def __init__(self, endpoint, topics, **options):
        self.socket = open_socket(zmq.SUB, endpoint, **options)
        for topic in topics:
            self.socket.subscribe(topic)

    def receive(self):
        topic, *parts = self.socket.recv_multipart()
        return Message(parts, topic.decode())

    def until(self, condition):
        deadline = time.monotonic() + DEADLINE
        while not condition(message := self.receive()):
            assert time.monotonic() < deadline, "no such message came"
        return message


class Daemon:
    """A gpuvisiond process, by default on a small simulator. A setting of None keeps its default."""

    def __init__(self, folder, settings, arguments=(), env=None, prefix=(), program="gpuvisiond"):
        self.folder = folder
        settings = {
            "backend": BACKEND,
            "control.endpoint": f"ipc://{folder}/control",
            "publish.endpoint": f"ipc://{folder}/publish",
            "publish.gauges_endpoint": f"ipc://{folder}/gauges",
            "simulator.width": 192,
            "simulator.height": 160,
            **settings,
        }
        settings = {key: value for key, value in settings.items() if value is not None}
        self.control = settings.get("control.endpoint", f"ipc://{folder}/gpuvision/control.sock")
        self.env = {
            "XDG_STATE_HOME": str(folder),
            **os.environ,
            "GPUVISION_RUNTIME_DIR": str(folder),
            **(env or {}),
        }
        self.subscribers = []
        self.feed = None
        command = [*prefix, BUILD / program, *arguments, *set_options(settings)]
        with (folder / "log").open("wb") as log:
            self.process = subprocess.Popen(command, stderr=log, env=self.env, cwd=folder)

    def log(self):
        return (self.folder / "log").read_text(errors="replace")

    def resident_bytes(self):
        return int(Path(f"/proc/{self.process.pid}/statm").read_text().split()[1]) * os.sysconf("SC_PAGESIZE")

    def wait_ready(self):
        wait_for(lambda: self.process.poll() is not None or "ready" in self.log().split(), "the daemon")
        assert self.process.poll() is None, self.log()

    def send(self, *parts):
        """Sends raw parts and returns the reply."""
        with open_socket(zmq.REQ, self.control) as socket:
            socket.send_multipart(parts)
            return Message(socket.recv_multipart())

    def request(self, cmd, arrays=None, **arguments):
        """The reply, whether or not it is a refusal."""
        if arrays:
            arguments["arrays"] = describe_arrays(arrays)
        parts = [array.tobytes() for array in (arrays or {}).values()]
        return self.send(json.dumps({"cmd": cmd, **arguments}).encode(), *parts)

    def ask(self, cmd, **arguments):
        """The reply to a request that must succeed."""
        reply = self.request(cmd, **arguments)
        assert reply["ok"], reply
        return reply

    def refusal(self, cmd, **arguments):
        """The message of a request that must be refused."""
        reply = self.request(cmd, **arguments)
        assert not reply["ok"], reply
        return reply["error"]["message"]

    def set(self, settings):
        return self.ask("set", settings=settings)

    def status(self):
        return self.ask("status")

    def wait_status(self, condition):
        return wait_for(lambda: status if condition(status := self.status()) else None, "a status")

    def wait_state(self, state):
        return self.wait_status(lambda status: status["state"] == state)

    def subscribe(self, *topics, endpoint="endpoint", **options):
        """A Subscriber whose subscriptions have reached the daemon."""
        before = self.status()["publish"]
        subscriber = Subscriber(before[endpoint], topics, **options)
        self.subscribers.append(subscriber)

        def arrived(status):
            subscriber.socket.poll(0)  # after a reconnection, this is what subscribes again
            return status["publish"]["subscriptions"] >= before["subscriptions"] + len(topics)

        self.wait_status(arrived)
        return subscriber

    def gvctl(self, *arguments, **options):
        return run_program("gvctl", "--control", self.control, *arguments, env=self.env, **options)

    def kill(self):
        self.process.kill()
        self.process.wait()

    def push(self, image, image_1=None, **header):
        """Gives a stream source a frame, or a pair."""
        self.feed = self.feed or open_socket(zmq.PUSH, self.status()["source"]["endpoint"])
        arrays = {"image": image} | ({} if image_1 is None else {"image_1": image_1})
        header["arrays"] = describe_arrays(arrays)
        self.feed.send_multipart(
            [b"frame", json.dumps(header).encode(), *(a.tobytes() for a in arrays.values())]
        )

    def close(self):
        """Ends the process. False unless it ended cleanly, or the test had already collected it."""
        for subscriber in self.subscribers:
            subscriber.socket.close()
        if self.feed:
            self.feed.close()
        if self.process.returncode is not None:
            return True
        self.process.send_signal(signal.SIGTERM)
        try:
            return self.process.wait(DEADLINE) == 0
        except subprocess.TimeoutExpired:
            self.process.kill()
            self.process.wait()
            return False
