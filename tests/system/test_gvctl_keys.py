"""gvctl's keys, against daemons that listen on every interface of a private network."""

import json
import os
import stat
import subprocess
import sys
from pathlib import Path

import pytest
import zmq
from fake_camera import TOOLS, Tool
from harness import BUILD, DEADLINE, run_program

CONTROL = "tcp://127.0.0.1:5555"


@pytest.fixture
def inside():
    """The words that run a program in a network with nothing but loopback."""
    network = Tool([TOOLS / "tool_network"])
    try:
        if not network.ready:
            pytest.skip("no private network can be made")
        yield [TOOLS / "tool_network", str(network.process.pid)]
    finally:
        network.kill()


@pytest.fixture
def home(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path))
    return tmp_path


def keygen(*arguments):
    result = run_program("gvctl", "keygen", *arguments)
    assert result.returncode == 0, result.stderr
    return result.stdout.strip()


def start_shared(start_daemon, inside, home):
    """Starts a daemon that admits the user's own key, and returns its public key."""
    server = keygen(home / "server.key")
    security = {"security.key_file": str(home / "server.key"), "security.clients": [keygen()]}
    endpoints = {
        "control.endpoint": "tcp://*:5555",
        "publish.endpoint": None,
        "publish.gauges_endpoint": None,
    }
    start_daemon({**security, **endpoints, "publish.share": "encrypted"}, prefix=inside)
    return server


def test_keygen_writes_a_private_pair_once(home):
    made = run_program("gvctl", "keygen")
    path = home / "gpuvision" / "client.key"
    pair = json.loads(path.read_text())
    assert zmq.curve_public(pair["secret"].encode()).decode() == pair["public"] == made.stdout.strip()
    assert pair["secret"] not in made.stdout + made.stderr
    assert stat.S_IMODE(path.stat().st_mode) == 0o600
    assert run_program("gvctl", "keygen").returncode == 1
    assert json.loads(path.read_text()) == pair
    assert keygen("--show") == pair["public"]


@pytest.mark.sanitize
def test_only_the_right_keys_reach_a_shared_daemon(inside, home, start_daemon):
    server = start_shared(start_daemon, inside, home)
    stranger = keygen(home / "stranger.key")

    def gvctl(*arguments, **variables):
        command = [*inside, BUILD / "gvctl", "--control", CONTROL, *arguments]
        options = {
            "capture_output": True,
            "text": True,
            "timeout": DEADLINE,
            "env": {**os.environ, **variables},
        }
        return subprocess.run(command, check=False, **options)

    for arguments, advice in [
        ([], "--server-key"),
        (["--server-key", stranger], "--server-key"),
        (["--server-key", server, "--key-file", home / "stranger.key"], "security.clients"),
        (["--server-key", server, "--key-file", home / "absent.key"], "absent.key"),
        (["--server-key", server[:-1]], "single quotes"),
    ]:
        refused = gvctl(*arguments, "stop")
        assert refused.returncode != 0
        assert advice in refused.stderr
    assert "running" in gvctl("--server-key", server, "status").stdout
    assert gvctl("watch", "field", "--count", "1", GPUVISION_SERVER_KEY=server).stdout.startswith("field")


def test_the_view_uses_the_same_keys(inside, home, start_daemon):
    server = start_shared(start_daemon, inside, home)
    script = """if True:
        import sys
        from harness import wait_for
        from viewing import serve_view
        with serve_view(*sys.argv[1:]) as view:
            assert view.call("request", cmd="status")["publish"]["encrypted"]
            assert b'"part":' in wait_for(lambda: view.call("preview", id="a", view="0,0,64,64,64,image"))
    """
    command = [*inside, sys.executable, "-c", script, CONTROL, "--server-key", server]
    assert subprocess.run(command, cwd=Path(__file__).parent, check=False).returncode == 0
