"""The sobel and matches topics, as a subscriber sees them."""

import numpy as np
import pytest
from harness import analyze, read_table, run_program
from PIL import Image
from recordings import assert_same_results, table
from scenes import push, sobel_magnitude, speckle


def results(start_daemon, stage, topic, images, settings=None):
    daemon = start_daemon({"source.type": "stream", "pipeline": [stage], **(settings or {})})
    subscriber = daemon.subscribe(topic)
    messages = []
    for image in images:
        push(daemon, image)
        messages.append(subscriber.receive())
    return messages


def test_sobel_options_and_figures(start_daemon):
    image = np.zeros((5, 8), np.uint16)
    image[:, :2] = 65535
    image[:, 6:] = 10
    options = {"sobel.gradients": True, "sobel.norm": "l2", "sobel.threshold": 41}
    (message,) = results(start_daemon, "sobel", "sobel", [image], options)
    assert message.arrays["gx"][2].tolist() == [0, -262140, -262140, 0, 0, 40, 40, 0]
    assert not message.arrays["gy"].any()
    assert message.arrays["magnitude"][2].tolist() == [0, 65535, 65535, 0, 0, 0, 0, 0]
    assert message["mean_gradient"] == pytest.approx((262140 + 40) / 8)
    assert message["saturated_fraction"] == 0.25


def test_sobel_down_to_one_pixel(start_daemon):
    for size in (1, 1), (1, 7), (67, 3):
        image = np.random.default_rng(1).integers(0, 256, size, np.uint8)
        (message,) = results(start_daemon, "sobel", "sobel", [image])
        assert np.array_equal(message.arrays["magnitude"], sobel_magnitude(image))


def test_a_transform_is_published_only_when_there_is_one(start_daemon):
    reference = speckle(size=(160, 160))
    frames = [reference, np.rot90(reference), speckle(size=(160, 160), seed=2), np.zeros_like(reference)]
    _, turned, *hopeless = results(start_daemon, "match", "matches", frames)
    assert turned["found"]
    np.testing.assert_allclose(turned.arrays["transform"], [[0, 1, 0], [-1, 0, 159]], atol=0.05)
    assert turned.arrays["inlier"].sum() == turned["inliers"] > 100
    assert turned.arrays["from"].shape == turned.arrays["to"].shape == (turned["pairs"], 2)
    for message in hopeless:
        assert not message["found"]
        assert "transform" not in message.arrays
        assert not message.arrays["inlier"].any()


def test_public_rotation_series(start_daemon, shared_data):
    names = ["Sample9 Reference.tif", "Sample9-01.tif", "Sample9-10.tif"]
    frames = [np.array(Image.open(shared_data / "sample9_rotation" / name).convert("L")) for name in names]
    for degrees, message in zip([0, 1, 10], results(start_daemon, "match", "matches", frames), strict=True):
        transform = message.arrays["transform"]
        assert np.degrees(np.arctan2(transform[0, 1], transform[0, 0])) == pytest.approx(degrees, abs=0.01)
        assert transform @ [256, 256, 1] == pytest.approx([256, 256], abs=0.05)
        assert message["inliers"] > 1000


def test_matches_are_recorded_and_exported(start_daemon, tmp_path):
    settings = {"source.type": "stream", "pipeline": ["match"], "record.directory": str(tmp_path)}
    daemon = start_daemon(settings)
    subscriber = daemon.subscribe("matches")
    daemon.ask("record", name="turn")
    reference, messages = speckle(size=(160, 160)), []
    for image in reference, np.rot90(reference), np.zeros_like(reference):
        push(daemon, image)
        messages.append(subscriber.receive())
    assert "/entry/matches" in daemon.refusal("set", settings={"match.keypoints": 100})
    path = daemon.ask("record", stop=True)["record"]["path"]

    rows = table(path, "matches")
    assert rows["found"].tolist() == [1, 1, 0] and np.isnan(rows["transform"][2]).all()
    for row, message in enumerate(messages):
        pairs = message["pairs"]
        assert (rows["pairs"][row], rows["inliers"][row]) == (pairs, message["inliers"])
        assert np.isnan(rows["to"][row, pairs:]).all() and not rows["inlier"][row, pairs:].any()
        for name, array in message.arrays.items():
            np.testing.assert_array_equal(rows[name][row, : len(array)], array)

    exported = run_program("gpuvisiond", "export", path, "--out", tmp_path / "out", "--format", "csv,hdf5")
    assert exported.returncode == 0, exported.stderr
    assert len(read_table(tmp_path / "out/matches/turn_000001.csv")) == messages[1]["pairs"]
    transforms = np.loadtxt(tmp_path / "out/transforms.csv", delimiter=",", skiprows=1)
    np.testing.assert_allclose(transforms[:, 1:], rows["transform"].reshape(3, 6), atol=1e-6)
    assert_same_results(path, tmp_path / "out/results.h5", ["matches"])

    replayed = analyze([path], tmp_path / "again", {"export.formats": ["hdf5"]})
    assert replayed.returncode == 0, replayed.stderr
    assert_same_results(path, tmp_path / "again/results.h5", ["matches"])


def test_published_fields_can_carry_fewer_arrays(start_daemon, tmp_path):
    daemon = start_daemon({"source.type": "stream", "record.directory": str(tmp_path)})
    subscriber = daemon.subscribe("field")
    daemon.ask("record", name="all")
    assert '"exx"' in daemon.refusal("set", settings={"publish.arrays": ["exxx"]})
    assert daemon.set({"publish.arrays": ["exx", "status", "u_mm"]})["rebuilt"] == []
    push(daemon, speckle())
    few = subscriber.receive()
    assert list(few.arrays) == ["status", "exx"]
    daemon.set({"publish.arrays": []})
    push(daemon, speckle((1, 0)))
    every = subscriber.receive().arrays
    rows = table(daemon.ask("record", stop=True)["record"]["path"], "field")
    assert len(every) > 10 and every.keys() < rows.keys() and np.isfinite(rows["u"][0]).any()
    np.testing.assert_array_equal(rows["exx"][0], few.arrays["exx"])
