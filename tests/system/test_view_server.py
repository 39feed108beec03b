"""The web server of `gvctl view`: whom it admits, and what it passes on."""

import itertools
import json
import re
import struct
from pathlib import Path

import pytest
from harness import ROOT, Message, run_program, wait_for
from viewing import serve_view

PAGE = ROOT / "client" / "view" / "page"


def previews(body):
    parts = []
    while body:
        (length,) = struct.unpack_from("<Q", body)
        parts.append(body[8 : 8 + length])
        body = body[8 + -(-length // 8) * 8 :]
    while parts:
        count = 1 + len(json.loads(parts[0])["arrays"])
        yield Message(parts[:count])
        parts = parts[count:]


@pytest.mark.sanitize
def test_only_its_own_page_drives_the_daemon(start_daemon):
    daemon = start_daemon({"source.autostart": False})
    start = json.dumps({"cmd": "start"})
    with serve_view(daemon.control) as view, serve_view(daemon.control) as other:
        for headers in [
            {},
            {"X_Token": other.token},
            {"X_Token": view.token[:-1]},
            {"X_Token": view.token, "Origin": "http://elsewhere.invalid"},
            {"X_Token": view.token, "Origin": f"http://127.0.0.1:{other.port}"},
            {"X_Token": view.token, "Origin": "null"},
            {"X_Token": view.token, "Host": f"elsewhere.invalid:{view.port}"},
            {"X_Token": view.token, "Host": "127.0.0.1.elsewhere.invalid"},
        ]:
            assert view.fetch("POST", "/api/request", start, **headers).status == 403, headers
        asking = {"Access_Control_Request_Method": "POST", "Access_Control_Request_Headers": "x-token"}
        preflight = view.fetch("OPTIONS", "/api/request", Origin="http://elsewhere.invalid", **asking)
        assert preflight.getheader("Access-Control-Allow-Origin") is None
        assert view.fetch("GET", "/", Host="elsewhere.invalid").status == 403
        assert daemon.status()["state"] == "stopped"

        for body in ("", "{", "[]", '{"cmd": "start", "cmd": "start"}'):
            assert not json.loads(view.fetch("POST", "/api/request", body, X_Token=view.token).body)["ok"]
        assert view.call("request", cmd="start")["ok"]
        daemon.wait_state("running")


def test_it_listens_on_loopback_and_serves_only_its_own_files(runtime):
    with serve_view(f"ipc://{runtime}/none", "--timeout", "0.2") as view:
        sockets = [line.split() for line in Path("/proc/net/tcp").read_text().splitlines()]
        listening = [row[1] for row in sockets if row[3] == "0A" and row[1].endswith(f":{view.port:04X}")]
        assert listening == [f"0100007F:{view.port:04X}"]
        page = view.fetch("GET", "/")
        assert "default-src 'self'" in page.getheader("Content-Security-Policy")
        assert view.token.encode() not in page.body
        assert view.fetch("GET", "/Makefile").status == 404
        assert "no daemon answers" in view.call("request", cmd="status")["error"]["message"]
        taken = run_program("gvctl", "--control", f"ipc://{runtime}/none", "view", "--port", view.port)
        assert taken.returncode == 1
        assert "--port" in taken.stderr
        for file in PAGE.glob("*"):
            served = view.fetch("GET", f"/{file.name}").body
            assert served == file.read_bytes()
            assert not re.search(rb"innerHTML|https?://(?!www\.w3\.org/2000/svg)", served), file


@pytest.mark.sanitize
def test_a_slow_page_gets_the_newest_preview_and_closed_ones_are_let_go(start_daemon):
    daemon = start_daemon({"pipeline": []})
    with serve_view(daemon.control) as view:

        def pull():
            return next(previews(view.call("preview", id="a", view="0,0,192,160,96,image")), None)

        first = wait_for(pull)
        assert first.arrays["image"].shape == (80, 96)
        daemon.wait_status(lambda status: status["frames"]["processed"] > first["seq"] + 20)
        assert wait_for(pull)["seq"] > first["seq"] + 2

        def is_admitted(page):
            return isinstance(view.call("preview", id=str(page), view="0,0,8,8,8,image"), bytes)

        refused = next(page for page in range(100) if not is_admitted(page))
        wait_for(lambda: is_admitted(refused), "a closed page's place")


def test_the_journal_thins_gauges_but_keeps_their_peaks(start_daemon):
    gauge = {"name": "axial", "from": [50, 80], "to": [140, 80]}
    daemon = start_daemon(
        {"pipeline": ["gauges"], "gauges": [gauge], "source.autostart": False, "source.fps": 0}
    )
    subscriber = daemon.subscribe("gauges", endpoint="gauges_endpoint")
    with serve_view(daemon.control) as view:

        def entries(topic):
            return [entry for entry in view.call("journal")["entries"] if entry["topic"] == topic]

        waits = itertools.count(1)
        wait_for(lambda: daemon.set({"memory.max_wait": next(waits)}) and entries("event"))
        daemon.ask("start", count=300)
        strains = [subscriber.receive().arrays["strain"][0] for _ in range(300)]
        wait_for(lambda: any(entry["seq"] == 299 for entry in entries("gauges")))
        thinned = entries("gauges")
    assert len(thinned) < 300
    assert max(entry["high"][0] for entry in thinned) == pytest.approx(max(strains))
    assert min(entry["low"][0] for entry in thinned) == pytest.approx(min(strains))
