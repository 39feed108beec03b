"""Wrong requests, settings and configuration files get a message that names the cause, and change nothing."""

import json

import pytest
import zmq
from harness import BACKEND, ROOT, open_socket, run_program

REQUESTS = {
    b"": "empty",
    b"status": "malformed JSON",
    b"[]": "must be an object",
    b'{"cmd": "status"} x': "trailing bytes",
    b'{"cmd": "status", "cmd": "stop"}': 'duplicate key "cmd"',
    b'{"cmd": "st\xffp"}': "UTF-8",
    b'{"cmd": "stop\\u0000x"}': "NUL",
    b'{"CMD": "stop"}': '"cmd"',
    b'{"cmd": "sotp"}': 'did you mean "stop"',
    b'{"cmd": "start", "count": 1e999}': "count is not a finite number",
    b'{"cmd": "start", "count": NaN}': "malformed JSON",
    b'{"cmd": "start", "count": 1.5}': "count: must be a whole number",
    b'{"cmd": "start", "cuont": 1}': 'did you mean "count"',
    b'{"cmd": "memory"}': '"mode" is missing',
    b'{"cmd": "memory", "mode": "fast"}': "memory.mode: must be one of",
    b'{"cmd": "set", "settings": {"correlation.step": 5, "correlation": {"step": 6}}}': "given twice",
    b'{"cmd": "get", "x": ' + b"[" * 17 + b"]" * 17 + b"}": "nested more than 16",
    b"[" * 100_000: "malformed JSON",
    b'{"cmd": "get", "x": "' + b"x" * (2 << 20) + b'"}': "past the limit",
}

SETTINGS = [
    ("correlation.subest", 21, 'did you mean "correlation.subset"'),
    ("step", 5, 'did you mean "correlation.step"'),
    ("correlation", 5, "group of settings"),
    ("correlation.subset", 30, "odd"),
    ("correlation.subset", "31", "whole number"),
    ("correlation.step", 2**32 + 5, "from 1 to"),
    ("correlation.model", "Affine", "one of affine"),
    ("correlation.region", [500, 500, 10, 10], ""),
    ("correlation.polygons", [[[1, 2], [3, 4]]], "three"),
    ("correlation.sectors", [{"centre": [50, 50], "radii": [9, 3]}], "radii"),
    ("strain.window", 1, "from 3"),
    ("pipeline", ["strain"], "needs correlation"),
    ("pipeline", ["sobel", "sobel"], "twice"),
    ("gauges", [{"name": "a", "from": [50, 50]}], '"to" is missing'),
    ("gauges", [{"name": "a", "from": [50, 50], "to": [90, 50]}] * 2, "used twice"),
    ("gauges", [{"name": "a", "from": [50, 50], "to": [900, 50]}], ""),
    ("cpu.threads", 3, "restart"),
    ("simulator.width", 40000, "32768"),
]

FILES = {
    b'{\n"correlation": {\n  "step": 5,\n  "subest": 21}}': 'line 4: unknown setting "correlation.subest"',
    b'{"gauges": [{"name": "a:b", "from": [1, 2],\n"to": [3, 4]}],\n"backend": 7}': "line 3: backend",
    b'{\r\n"backend": "cpu",\r\n"backend": "cpu"}': "line 3: duplicate key",
    b'{\n// a note\n"backend": "cpu"}': "line 2: malformed JSON: JSON has no comments",
    b'{\n"backend": "cpu", # a note\n"instance": "a"}': "line 2: malformed JSON: JSON has no comments",
    b'/* a note */\n{"backend": "cpu"}': "line 1: malformed JSON: JSON has no comments",
    b'{\n"backend": "cpu",\n}\n': "line 2: malformed JSON: a comma must not come last",
    b'{\n"pipeline": [\n"sobel",\n\n]\n}\n': "line 3: malformed JSON: a comma must not come last",
    b'{\n"backend": "cpu"\n"instance": "a"}': "line 3: malformed JSON: look for a missing comma",
    b'{\n"source.path": "C:\\data"}': "line 2: malformed JSON: a backslash",
    b'{\n"backend": "cpu"\n': "ends too soon",
    '{"backend": "cpu"}'.encode("utf-16"): "not valid UTF-8",
}


@pytest.mark.sanitize
def test_bad_requests_and_settings_change_nothing(start_daemon):
    daemon = start_daemon()
    before = daemon.ask("get")
    for request, cause in REQUESTS.items():
        reply = daemon.send(request)
        assert not reply["ok"], request[:80]
        assert cause in reply["error"]["message"], request[:80]
    assert "parts follow" in daemon.send(b'{"cmd": "stop"}', b"more")["error"]["message"]
    assert daemon.send(b'{"cmd": "stop"}', *[b"more"] * 500)["error"]["code"] == "limit"
    for key, value, cause in SETTINGS:
        message = daemon.refusal("set", settings={"correlation.min_zncc": 0.5, key: value})
        assert key in message
        assert cause in message
    assert daemon.ask("get") == before
    status = daemon.status()
    assert (status["state"], status["generation"]) == ("running", 1)


def test_too_many_points_are_refused(start_daemon):
    daemon = start_daemon({"source.autostart": False, "memory.buffers": 1})
    patch = {"simulator.width": 5000, "simulator.height": 5000, "simulator.period": 1, "correlation.step": 1}
    reply = daemon.request("set", settings=patch)
    assert (reply["error"]["code"], "correlation.step" in reply["error"]["message"]) == ("limit", True)


def test_a_dealer_is_answered_with_or_without_a_delimiter(start_daemon):
    with open_socket(zmq.DEALER, start_daemon().control) as socket:
        for envelope in ([], [b""], [b"hop", b""]):
            socket.send_multipart([*envelope, b'{"cmd": "status"}'])
            *returned, reply = socket.recv_multipart()
            assert (returned, json.loads(reply)["ok"]) == (envelope, True)


@pytest.mark.parametrize(("text", "cause"), FILES.items(), ids=range(len(FILES)))
def test_a_bad_file_is_named_with_its_line(tmp_path, text, cause):
    (tmp_path / "lab.json").write_bytes(text)
    result = run_program("gpuvisiond", "analyze", "x", "--out", "y", "--config", "lab.json", cwd=tmp_path)
    assert result.returncode == 2
    assert "lab.json: " in result.stderr
    assert cause in result.stderr


def test_settings_load_as_people_save_and_type_them(start_daemon, tmp_path):
    config = tmp_path / "réglages du banc.json"
    config.write_bytes(b'\xef\xbb\xbf{\r\n\t"correlation": {"step": 6.0, "subset": 25}\r\n}\r\n')
    typed = [
        "correlation.subset=21",
        "pipeline=sobel,correlation",
        "strain.measure=hencky",
        "source.camera=0123",
    ]
    arguments = ["--config", config, *(f"--set={text}" for text in typed)]
    settings = start_daemon(arguments=arguments, env={"LC_ALL": "C"}).ask("get")["settings"]
    assert (settings["correlation"]["step"], settings["correlation"]["subset"]) == (6, 21)
    assert (settings["pipeline"], settings["strain"]["measure"]) == (["sobel", "correlation"], "hencky")
    assert settings["source"]["camera"] == "0123"


@pytest.mark.parametrize(
    "arguments", [["--nonsense"], ["analyse"], ["--set", "backend"], ["--config", "absent"], ["analyze"]]
)
def test_wrong_usage_exits_with_2(arguments):
    result = run_program("gpuvisiond", *arguments)
    assert (result.returncode, result.stdout) == (2, "")
    assert "error" in result.stderr


def test_cuda_is_never_silently_replaced(start_daemon):
    daemon = start_daemon({"backend": "cuda"}, env={"CUDA_VISIBLE_DEVICES": ""}, wait=False)
    assert daemon.process.wait(60) == 1
    assert "backend=cuda" in daemon.log()
    assert start_daemon({"backend": "auto"}, env={"CUDA_VISIBLE_DEVICES": ""}).status()["backend"] == "cpu"


@pytest.mark.parametrize("page", ["settings", "commands", "quantities"])
def test_the_reference_pages_are_current(page):
    if not (ROOT / "docs").is_dir():
        pytest.skip("no docs folder here")
    advice = f"run: build/gpuvisiond manual {page} > docs/{page}.md"
    assert (ROOT / "docs" / f"{page}.md").read_text() == run_program("gpuvisiond", "manual", page).stdout, (
        advice
    )


def test_every_default_is_valid_and_described(start_daemon):
    daemon = start_daemon()
    described = daemon.ask("describe")
    assert all(entry["help"] for entry in described["settings"] + described["commands"])
    defaults = {
        row["key"]: row["default"] for row in described["settings"] if "restart" not in row.get("change", [])
    }
    daemon.set(defaults)
    assert daemon.status()["backend"] == BACKEND
