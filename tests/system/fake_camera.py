"""The `camera` fixture: a fake GigE camera on 127.0.0.1, in a network of its own or else behind a lock."""

import math
import socket
import subprocess

import pytest
from harness import BUILD, DEADLINE, wait_for

TOOLS = BUILD / "tests" / "system"
TICK_NS = 10_000_000
PERIOD = 20
PEAK_SHIFT = (3.0, -1.5)
SETTINGS = {"source.type": "camera", "source.camera": "127.0.0.1"}


def picture_number(message):
    """Which picture, counting from 0 at power-up, a result came from."""
    return int(message["camera_time_ns"]) // TICK_NS - 1


def true_shift(message, reference=0):
    """The default speckle's (u, v) between the reference picture and a result's picture."""
    now, before = (math.cos(2 * math.pi * n / PERIOD) for n in (picture_number(message), reference))
    return tuple(peak * (before - now) / 2 for peak in PEAK_SHIFT)


class Tool:
    """A program that prints "ready", and runs until its input ends."""

    def __init__(self, command):
        self.process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
        self.ready = self.process.stdout.readline() == "ready\n"

    def kill(self):
        self.process.kill()
        self.process.communicate()


class Camera:
    """Programs reach the camera if their command begins with `prefix`. They may look for cameras by name,
    which broadcasts, only if `isolated`."""

    def __init__(self, network=None):
        self.tool = self.lock = None
        self.network = network or Tool([TOOLS / "tool_network"])
        self.isolated = self.network.ready
        self.prefix = [TOOLS / "tool_network", str(self.network.process.pid)] if self.isolated else []
        if not self.isolated:
            self.lock = socket.socket(socket.AF_UNIX)
            wait_for(self.take_lock, "another test's fake camera to end", timeout=10 * DEADLINE)

    def take_lock(self):
        """An abstract socket name belongs to one network, as the camera's port does, whoever the user is."""
        try:
            self.lock.bind("\0gpuvision-fake-camera")
        except OSError:
            return False
        return True

    def power_on(self, **options):
        """The options are tool_fake_camera's, such as width=64, format="Mono16" or images=folder."""
        words = [f"--{name.replace('_', '-')}={value}" for name, value in options.items()]
        self.tool = Tool([*self.prefix, TOOLS / "tool_fake_camera", *words])
        assert self.tool.ready

    def power_off(self):
        if self.tool:
            self.tool.kill()
        self.tool = None

    def command(self, line):
        """One of tool_fake_camera's lines, such as "pulse" or "lose 3"."""
        print(line, file=self.tool.process.stdin, flush=True)
        assert self.tool.process.stdout.readline() == "ok\n"

    def close(self):
        self.power_off()
        self.network.kill()
        if self.lock:
            self.lock.close()


@pytest.fixture
def camera():
    """A Camera that is not yet powered on."""
    fake = Camera()
    yield fake
    fake.close()


@pytest.fixture
def two_cameras():
    """Two Cameras in one network, which has the addresses 127.0.0.1 and 127.0.0.2."""
    network = Tool([TOOLS / "tool_network", "two"])
    if not network.ready:
        network.kill()
        pytest.skip("two fake cameras need a network namespace")
    both = [Camera(network), Camera(network)]
    yield both
    both[1].power_off()
    both[0].close()


@pytest.fixture
def start_camera_daemon(camera, start_daemon):
    """Like start_daemon, for a daemon that uses the fake camera. It ends before the camera does."""
    return lambda settings=None, **options: start_daemon(
        {**SETTINGS, **(settings or {})}, prefix=camera.prefix, **options
    )
