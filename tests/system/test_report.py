"""From test to report: a tensile test of known modulus through the fake GigE camera."""

import re
from html.parser import HTMLParser

import numpy as np
import pytest
import zmq
from harness import analyze, open_socket, run_program
from recordings import (
    MEASURING,
    assert_same_results,
    record,
    save_stack,
    stretched,
    table,
)

MODULUS, POISSON, YIELD_STRESS, AREA = 70000, 0.33, 480, 12.5


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.text = [], ""
        self.feed(path.read_text())

    def handle_starttag(self, tag, attrs):
        self.tags.append((tag, dict(attrs)))

    def handle_data(self, data):
        self.text += data

    def find(self, identity):
        return next(attributes for _, attributes in self.tags if attributes.get("id") == identity)


def report(recording, out, *arguments):
    done = run_program("gvctl", "report", recording, "--out", out, *arguments)
    assert done.returncode == 0, done.stderr
    return Page(out)


def test_a_tensile_test_from_camera_to_modulus(camera, start_camera_daemon, tmp_path):
    strains = np.concatenate([np.zeros(3), np.linspace(0, 0.0068, 50), np.linspace(0.007, 0.02, 12)])
    stresses = np.minimum(MODULUS * strains, YIELD_STRESS + 2000 * (strains - YIELD_STRESS / MODULUS))
    images = [stretched(strain, POISSON, shift=40 * strain, seed=n) for n, strain in enumerate(strains)]
    camera.power_on(images=save_stack(tmp_path / "pull.npy", images))
    lab = {
        "camera.trigger": "Line1",
        "memory.max_wait": 60,
        "record.directory": str(tmp_path),
        "load": {"channels": [{"name": "force", "unit": "kN"}], "max_gap": 30},
        "specimen.area": AREA,
        "scale": {"from": [30, 80], "to": [162, 80], "distance": 25},
    }
    daemon = start_camera_daemon({**MEASURING, **lab})
    daemon.wait_state("running")
    gauges = daemon.subscribe("gauges")
    assert daemon.gvctl("record", "pull").returncode == 0
    with open_socket(zmq.PUSH, daemon.status()["load"]["endpoint"]) as machine:
        for stress in stresses:
            camera.command("pulse")
            # The machine's own samples lie on both sides of the frame, on a rising force.
            exposed, force = int(gauges.receive()["time_ns"]), stress * AREA / 1000
            machine.send_json(
                [{"time_ns": str(exposed + n * 1000), "values": {"force": force + n * 0.1}} for n in (-1, 3)]
            )
        assert daemon.gvctl("record", "--stop").returncode == 0
    path = tmp_path / "pull.h5"
    np.testing.assert_allclose(table(path, "channels")["stress"][:, 0], stresses, atol=1e-6)

    replayed = analyze([path], tmp_path / "replay", {"export.formats": ["hdf5"]})
    assert replayed.returncode == 0, replayed.stderr
    assert_same_results(path, tmp_path / "replay" / "results.h5", ("field", "gauges", "channels"))

    page = report(path, tmp_path / "pull.html", "--set", "report.distance=250")
    modulus = float(page.find("modulus")["data-mpa"])
    assert modulus == pytest.approx(MODULUS, rel=0.01)
    assert float(page.find("poisson")["data-value"]) == pytest.approx(POISSON, abs=0.02)
    for words in (
        "GV01",
        "5.28 px/mm",
        "out-of-plane",
        "400 microstrain",
        "No extensometer class",
        "y points down",
    ):
        assert words in page.text
    assert sum(tag == "img" for tag, _ in page.tags) == 4
    again = report(
        tmp_path / "replay" / "results.h5", tmp_path / "again.html", "--set", f"specimen.area={2 * AREA}"
    )
    assert float(again.find("modulus")["data-mpa"]) == pytest.approx(modulus / 2, rel=1e-5)


def test_every_dropped_frame_is_listed(camera, start_camera_daemon, tmp_path):
    camera.power_on(fps=100)
    camera.command("skip 5")
    daemon = start_camera_daemon({**MEASURING, "record.directory": str(tmp_path), "source.autostart": False})
    daemon.wait_state("stopped")
    path = record(daemon, "holes", 30)
    missing = sorted(set(range(daemon.status()["frames"]["acquired"])) - set(table(path, "gauges")["seq"]))
    report(path, tmp_path / "holes.html")
    rows = re.findall(
        r"<td>(\d+)(?: to (\d+))?</td><td>\d+</td><td>frames</td>", (tmp_path / "holes.html").read_text()
    )
    assert len(missing) >= 5
    assert [seq for first, last in rows for seq in range(int(first), int(last or first) + 1)] == missing


def test_the_page_is_self_contained_and_names_stay_text(start_recorder, tmp_path):
    name = "<script>alert(1)</script>"
    gauge = {"name": f'"{name}', "from": [30, 80], "to": [162, 80]}
    still = {"simulator.strain": 0, "simulator.shift": [0, 0]}
    daemon = start_recorder(
        {
            **still,
            "gauges": [gauge],
            "report.specimen": name,
            "load.channels": [{"name": name}],
            "load.max_gap": 0.01,
        }
    )
    noise = daemon.ask("check")["check"]["noise_px"]
    path = record(daemon, "<b>&", 5)
    page = report(path, tmp_path / "page.html")
    assert page.text.count(name) >= 4 and not {"script", "link", "iframe"} & {tag for tag, _ in page.tags}
    assert all(each["src"].startswith("data:") for _, each in page.tags if "src" in each)
    assert f"{noise:.2g} px" in page.text and "on 6 still frames" in page.text and "simulated" in page.text
    assert run_program("gpuvisiond", "report", path, "--out", tmp_path / "page.html").returncode == 2


def test_a_recording_with_nothing_in_it_still_gets_a_report(start_recorder, tmp_path):
    daemon = start_recorder({"pipeline": []})
    daemon.ask("record", name="empty")
    assert (
        "0 frames" in report(daemon.ask("record", stop=True)["record"]["path"], tmp_path / "empty.html").text
    )
