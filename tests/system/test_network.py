"""What the daemon allows other users, control clients, and a second machine on a private link."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from harness import BUILD, run_program, wait_for
from scenes import save_images, speckle

RIG, DESK = "192.0.2.1", "192.0.2.2"
DEFAULT_PORTS = {"publish.endpoint": None, "publish.gauges_endpoint": None}

# Prints whether a socket of one kind, with or without keys, gets any message from an endpoint.
PROBE = """
import json, sys, zmq
kind, endpoint, patience, server, key_file = sys.argv[1:]
socket = zmq.Context().socket(getattr(zmq, kind))
socket.linger = 0
if server:
    pair = json.load(open(key_file))
    socket.curve_serverkey, socket.curve_publickey = server.encode(), pair["public"].encode()
    socket.curve_secretkey = pair["secret"].encode()
socket.connect(endpoint)
socket.subscribe("") if kind == "SUB" else socket.send_json({"cmd": "status"})
print(bool(socket.poll(int(patience))))
"""


class Host:
    """A network namespace, kept by a process of ours."""

    def __init__(self):
        command = ["unshare", "--net", "sh", "-c", "ip link set lo up && echo ready && exec cat"]
        self.process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        self.ready = self.process.stdout.readline() == b"ready\n"
        self.prefix = ["nsenter", f"--net=/proc/{self.process.pid}/ns/net"]

    def run(self, *command, check=True):
        return subprocess.run([*self.prefix, *map(str, command)], capture_output=True, text=True, check=check)

    def hears(self, kind, port, expected, server="", key_file=""):
        """Whether the outcome is as expected. Silence is given a moment, a message much longer."""
        words = [kind, f"tcp://{RIG}:{port}", 60000 if expected else 400, server, key_file]
        return self.run(sys.executable, "-c", PROBE, *words).stdout == f"{expected}\n"


@pytest.fixture
def hosts():
    if not all(map(shutil.which, ("ip", "unshare", "nsenter"))):
        pytest.skip("needs ip, unshare and nsenter")
    rig, desk = Host(), Host()
    try:
        link = [
            "ip",
            "link",
            "add",
            "name",
            "lab",
            "type",
            "veth",
            "peer",
            "name",
            "lab",
            "netns",
            desk.process.pid,
        ]
        if not (rig.ready and desk.ready) or rig.run(*link, check=False).returncode != 0:
            pytest.skip("cannot make and link network namespaces here")
        for host, address in ((rig, RIG), (desk, DESK)):
            host.run("ip", "address", "add", f"{address}/24", "dev", "lab")
            host.run("ip", "link", "set", "dev", "lab", "up")
        yield rig, desk
    finally:
        for host in (rig, desk):
            host.process.communicate()


@pytest.fixture
def keys(tmp_path):
    """For each of three parties, the key file and its pair."""
    made = {}
    for name in ("daemon", "friend", "stranger"):
        path = tmp_path / f"{name}.key"
        assert run_program("gvctl", "keygen", path).returncode == 0
        made[name] = {"file": str(path), **json.loads(path.read_text())}
    return made


def guarded(keys):
    return {"security.key_file": keys["daemon"]["file"], "security.clients": [keys["friend"]["public"]]}


def test_by_default_nothing_listens_beyond_the_machine(hosts, start_daemon):
    rig, desk = hosts
    daemon = start_daemon({**DEFAULT_PORTS, "control.endpoint": None}, prefix=rig.prefix)
    assert daemon.status()["publish"]["endpoint"] == "tcp://127.0.0.1:5556"
    sockets = [
        line.split() for line in Path(f"/proc/{daemon.process.pid}/net/tcp").read_text().splitlines()[1:]
    ]
    assert sorted(entry[1] for entry in sockets) == [f"0100007F:{port:04X}" for port in (5556, 5557)]
    assert desk.hears("SUB", 5556, False)


def test_one_setting_shares_results_in_the_open(hosts, start_daemon):
    rig, desk = hosts
    start_daemon({**DEFAULT_PORTS, "publish.share": "open"}, prefix=rig.prefix)
    assert desk.hears("SUB", 5556, True)
    assert desk.hears("SUB", 5557, True)


def test_encrypted_results_and_remote_control_admit_only_listed_keys(hosts, keys, start_daemon):
    rig, desk = hosts
    settings = {
        **DEFAULT_PORTS,
        **guarded(keys),
        "publish.share": "encrypted",
        "control.endpoint": "tcp://*:5555",
    }
    daemon = start_daemon(settings, prefix=rig.prefix)
    server = keys["daemon"]["public"]
    for kind, port in (("REQ", 5555), ("SUB", 5556)):
        assert desk.hears(kind, port, True, server, keys["friend"]["file"])
        assert desk.hears(kind, port, False, server, keys["stranger"]["file"])
        assert desk.hears(kind, port, False)
    gvctl = [
        BUILD / "gvctl",
        f"--control=tcp://{RIG}:5555",
        f"--server-key={server}",
        "--key-file",
        keys["friend"]["file"],
        "--json",
    ]
    shown = "".join(desk.run(*gvctl, command).stdout for command in ("status", "get", "describe"))
    assert '"encrypted":true' in shown
    assert json.loads(desk.run(*gvctl, "watch", "field", "--count=1").stdout)["grid"]["step"] == 10
    assert keys["daemon"]["secret"] not in shown + daemon.log()


def test_it_refuses_to_start_exposed_without_keys(hosts, keys, start_daemon):
    control = {"control.endpoint": f"tcp://{RIG}:5555"}
    for settings, named in [
        (control, "security.clients"),
        ({**control, "security.key_file": keys["daemon"]["file"]}, "security.clients"),
        (
            {**control, **guarded(keys), "security.key_file": keys["daemon"]["secret"]},
            "looks like a key itself",
        ),
        ({"source.type": "stream", "source.endpoint": "tcp://0.0.0.0:5558"}, "CURVE"),
        ({**DEFAULT_PORTS, "publish.share": "encrypted"}, "security.key_file"),
    ]:
        daemon = start_daemon(settings, prefix=hosts[0].prefix, wait=False)
        assert daemon.process.wait(60) == 2
        assert named in daemon.log()
        assert keys["daemon"]["secret"] not in daemon.log()


@pytest.mark.skipif(os.geteuid() != 0 or not shutil.which("setpriv"), reason="needs root and setpriv")
def test_the_control_socket_admits_only_the_user_and_group(start_daemon, runtime):
    daemon = start_daemon()
    runtime.chmod(0o755)
    connect = f"import socket; socket.socket(socket.AF_UNIX).connect('{daemon.folder}/control')"
    for group, admitted in ((os.getegid(), True), (65534, False)):
        command = [
            "setpriv",
            "--reuid=65534",
            f"--regid={group}",
            "--clear-groups",
            "/usr/bin/python3",
            "-c",
            connect,
        ]
        assert (subprocess.run(command, capture_output=True, check=False).returncode == 0) == admitted


def test_a_client_is_confined_to_the_configured_folders(start_daemon, tmp_path):
    images = {"mask.png": np.full((160, 192), 255, np.uint8), "a.png": speckle()}
    inside, outside = save_images(tmp_path / "lab", images), save_images(tmp_path / "lab2", images)
    (inside / "link").symlink_to(outside)
    daemon = start_daemon({"control.folders": [str(inside)]})
    before = daemon.ask("get")
    for patch in [
        {"correlation.mask": f"{outside}/mask.png"},
        {"correlation.mask": f"{outside}/absent.png"},
        {"correlation": {"mask": f"{inside}/../lab2/mask.png"}},
        {"correlation.mask": f"{inside}/link/mask.png"},
        {"source.type": "files", "source.path": str(outside)},
        {"record.directory": str(outside)},
        {"control.folders": [str(outside)]},
        {"security.key_file": f"{outside}/a.png"},
        {"source.endpoint": f"ipc://{outside}/socket"},
    ]:
        assert daemon.request("set", settings=patch)["error"]["code"] == "denied", patch
    assert "does not exist" in daemon.refusal("set", settings={"correlation.mask": f"{inside}/absent.png"})
    assert daemon.ask("get") == before
    daemon.set({"correlation.mask": f"{inside}/mask.png", "source.type": "files", "source.path": str(inside)})
    wait_for(lambda: daemon.status()["state"] == "stopped", "the files to end")
    assert daemon.status()["mask"] == "file"
