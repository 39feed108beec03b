"""External channels, stress, fatigue counts and real units."""

import json
import time

import numpy as np
import pytest
import zmq
from harness import analyze, describe_arrays, open_socket, read_table
from recordings import GAUGES, MEASURING, dots, save_stack, stretched, table

EPOCH = 1_700_000_000 * 10**9
CHANNELS = [{"name": "force", "unit": "kN"}, {"name": "temperature", "unit": "°C", "delay": 0.5}]


@pytest.fixture
def rig(start_daemon, tmp_path):
    """A daemon whose frames have the times that the test gives them: rig.show(image, seconds)."""
    settings = {"source.type": "stream", "load.channels": CHANNELS, "specimen.area": 20, "load.max_gap": 30}
    daemon = start_daemon({**MEASURING, **settings, "record.directory": str(tmp_path)})
    with open_socket(zmq.PUSH, daemon.status()["source"]["endpoint"]) as feed:

        def show(image, seconds):
            header = {"arrays": describe_arrays({"image": image}), "time_ns": str(EPOCH + int(seconds * 1e9))}
            feed.send_multipart([b"frame", json.dumps(header).encode(), image.tobytes()])

        daemon.show = show
        yield daemon


def sample(seconds, **values):
    return {"time_ns": str(EPOCH + int(seconds * 1e9)), "values": values}


@pytest.mark.sanitize
def test_samples_that_come_after_a_frame_are_interpolated_to_it(rig):
    gauges, channels = rig.subscribe("gauges"), rig.subscribe("channels")
    rig.ask("record", name="loaded")
    with open_socket(zmq.PUSH, rig.status()["load"]["endpoint"]) as inlet:
        inlet.send_json(sample(0, force=0, temperature=20))
        rig.wait_status(lambda status: status["load"]["channels"][0]["samples"])
        for step in (1, 2, 3):
            rig.show(stretched(0.002 * (step - 1)), step)
        readings = [gauges.receive() for _ in range(3)]
        inlet.send_json([sample(2, force=4), sample(4, force=2, temperature=28)])
        messages = [channels.receive() for _ in range(3)]
    values = [[2, 23], [4, 25], [3, 27]]
    np.testing.assert_allclose([message.arrays["values"] for message in messages], values)
    np.testing.assert_allclose([message.arrays["stress"][0] for message in messages], [100, 200, 150])
    assert (messages[0]["names"], messages[0]["units"]) == (["force", "temperature"], ["kN", "°C"])
    for message, reading in zip(messages, readings, strict=True):
        np.testing.assert_array_equal(message.arrays["strain"], reading.arrays["strain"])
    path = rig.ask("record", stop=True)["record"]["path"]
    np.testing.assert_allclose(table(path, "channels")["values"], values)
    assert table(path, "samples")["value"].tolist()[-3:] == [4, 2, 28]


def test_a_channel_is_never_held_or_bridged(rig):
    rig.set({"load.max_gap": 1.5, "load.channels": CHANNELS[:1]})
    channels = rig.subscribe("channels")
    rig.ask("samples", samples=[sample(at, force=at) for at in (1, 2, 5)])
    for seconds in (0.5, 1.5, 3, 5, 5.1):
        rig.show(stretched(0), seconds)
    np.testing.assert_array_equal(
        [channels.receive().arrays["values"][0] for _ in range(5)], [np.nan, 1.5, np.nan, 5, np.nan]
    )
    assert rig.status()["load"]["unmatched"] == 3


def test_bad_samples_are_refused_whole(rig):
    for bad, reason in (
        (sample(1, torque=1), "load.channels"),
        (sample(1, force="1"), "number"),
        ({"time": 1.7e12, "values": {"force": 1}}, "seconds since 1970"),
        ({"tme": 1, "values": {}}, "time"),
        (7, "a sample is"),
    ):
        assert reason in rig.refusal("samples", samples=[sample(0, force=1), bad])
    events = rig.subscribe("event")
    with open_socket(zmq.PUSH, rig.status()["load"]["endpoint"]) as inlet:
        inlet.send(b"12.5 kN")
        events.until(lambda event: event["type"] == "samples_refused")
    load = rig.status()["load"]
    assert (load["refused"], load["channels"][0]["samples"]) == (1, 0)
    assert "N, kN" in rig.refusal("set", settings={"load.channels": [{"name": "force", "unit": "V"}]})
    assert "twice" in rig.refusal("set", settings={"load.channels": [{"name": "a"}, {"name": "a"}]})


@pytest.mark.parametrize(
    "text",
    [
        "{a} 1.5 20\n{b} 2.5 21",
        "\ufefftime,force (kN),heat\r\n{a},1.5,20\r\n\r\n{b},2.5,21\r\n",
        '# rig 2\n"t";"force";"heat"\n"{a}";"1.5";20;\n{b}; +2.5e0 ;21;\n;;\n',
        "{a}\t1.5\t20\r{b}\t2.5\t21\r",
        '{a},"1,500.25",20\n{b},2.5,21\n',
    ],
)
def test_gvctl_feeds_lines_as_instruments_write_them(start_daemon, text):
    daemon = start_daemon({"source.autostart": False})
    lines = text.format(a=time.time(), b=time.time_ns() + 10**6)
    done = daemon.gvctl("channel", "force:kN", "heat", "--time", input=lines)
    assert (done.returncode, done.stderr) == (0, "")
    found = [
        (each["name"], each["unit"], each["samples"], each["value"])
        for each in daemon.status()["load"]["channels"]
    ]
    assert found == [("force", "kN", 2, 2.5), ("heat", "", 2, 21)]


def test_gvctl_reads_decimal_commas_once_they_are_beyond_doubt(start_daemon):
    daemon = start_daemon({"source.autostart": False})
    done = daemon.gvctl("channel", "force", "heat", input="1,234;20\n1,5;20\n2,125;1.021,5\n")
    assert done.returncode == 1 and "line 1" in done.stderr and "line 3" not in done.stderr
    found = [(each["samples"], each["value"]) for each in daemon.status()["load"]["channels"]]
    assert found == [(2, 2.125), (2, 1021.5)]


def test_gvctl_names_lines_that_it_cannot_read(start_daemon):
    daemon = start_daemon({"source.autostart": False})
    done = daemon.gvctl("channel", "force", input="1\n2,5\n3 kN\n4\n")
    assert done.returncode == 1 and "line 2" in done.stderr and "decimals take a point" in done.stderr
    assert [daemon.status()["load"]["channels"][0][key] for key in ("samples", "value")] == [2, 4]
    swapped = daemon.gvctl("channel", "force", "heat", input="heat,force\n20,1\n")
    assert swapped.returncode == 2 and "column" in swapped.stderr


def test_gauges_count_cycles_but_neither_noise_nor_a_tare(rig):
    rig.set({"load.channels": []})
    gauges = rig.subscribe("gauges")

    def play(strains):
        for seed, strain in enumerate(strains):
            rig.show(stretched(strain, noise=2, seed=seed), 0)
        return [gauges.receive().arrays for _ in strains][-1]

    assert play([0] * 30)["cycles"].tolist() == [0, 0]
    last = play([0.003, 0.006, 0.003, 0, -0.002, 0] * 4 + [0.003])
    assert last["cycles"].tolist() == [4, 4]
    np.testing.assert_allclose([last["peak"][0], last["valley"][0]], [0.006, -0.002], atol=2e-4)
    rig.ask("tare")
    last = play([0.004, 0.005])
    assert last["cycles"].tolist() == [4, 4]
    assert last["peak"][0] == pytest.approx(0.003, abs=2e-4)
    rig.ask("reference")
    assert play([0.005])["cycles"].tolist() == [0, 0]


def test_a_scale_gives_millimetres(start_daemon):
    daemon = start_daemon(MEASURING)
    assert "needs scale" in daemon.refusal("set", settings={"scale.distance": 5})
    assert daemon.gvctl("scale", "10,10", "10,10", "25").returncode == 2
    assert daemon.gvctl("scale", "10,10", "40,50", "25").returncode == 0
    field, gauges = daemon.subscribe("field").receive(), daemon.subscribe("gauges").receive()
    assert field["mm_per_px"] == gauges["mm_per_px"] == 0.5
    np.testing.assert_array_equal(field.arrays["v_mm"], field.arrays["v"] / 2)
    np.testing.assert_array_equal(gauges.arrays["length_mm"], gauges.arrays["length"] / 2)


def test_a_rigid_shift_under_a_distorted_lens_shows_no_strain(tmp_path):
    focal, centre, (k1, k2, p1, p2) = 220, (96, 80), (-0.25, 0.05, 0.002, -0.001)
    seen_x, seen_y = np.meshgrid((np.arange(192) - centre[0]) / focal, (np.arange(160) - centre[1]) / focal)
    x, y = seen_x, seen_y
    for _ in range(30):
        r2 = x * x + y * y
        radial = 1 + k1 * r2 + k2 * r2 * r2
        x, y = (
            (seen_x - 2 * p1 * x * y - p2 * (r2 + 2 * x * x)) / radial,
            (seen_y - 2 * p2 * x * y - p1 * (r2 + 2 * y * y)) / radial,
        )
    images = [dots(x * focal + centre[0] - u, y * focal + centre[1] - v) for u, v in ((0, 0), (8, -4))]
    stack = save_stack(tmp_path / "lens.npy", [(65535 * image).astype(np.uint16) for image in images])
    lens = {
        "lens.camera_matrix": [[focal, 0, centre[0]], [0, focal, centre[1]], [0, 0, 1]],
        "lens.distortion": [[k1, k2, p1, p2, 0]],
        "scale": {"from": [20, 80], "to": [170, 80], "distance": float(x[80, 170] - x[80, 20]) * focal / 10},
    }
    worst = {}
    for name, settings in (("plain", {}), ("corrected", lens)):
        done = analyze(
            [stack], tmp_path / name, {**MEASURING, "correlation.step": 8, "gauges": GAUGES, **settings}
        )
        assert done.returncode == 0, done.stderr
        points = read_table(tmp_path / name / "lens_000001.csv")
        gauge = read_table(tmp_path / name / "series" / "time_series.csv")["axial_strain"][-1]
        worst[name] = max(abs(gauge), *(np.nanmax(np.abs(points[key])) for key in ("exx", "eyy", "exy")))
    assert worst["plain"] > 0.01 and worst["corrected"] < 5e-4
    assert np.nanmedian(points["u_mm"]) == pytest.approx(0.8, abs=0.002)
    half = analyze([stack], tmp_path / "half", {"lens.distortion": [k1, k2, p1, p2]})
    assert half.returncode == 2 and "lens.camera_matrix" in half.stderr
