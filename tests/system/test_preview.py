"""The reduced images and fields that the daemon publishes for viewers, against NumPy."""

import numpy as np
import pytest

SATURATED = 255


def show(start_daemon, folder, frame):
    np.save(folder / "0.npy", frame)
    source = {"source.type": "files", "source.path": str(folder), "source.loop": True}
    return start_daemon({**source, "pipeline": ["sobel"]})


def reduced(frame, factor, white, top):
    rows, columns = (range(0, side, factor) for side in frame.shape[:2])
    blocks = [[frame[y : y + factor, x : x + factor] for x in columns] for y in rows]
    return [[SATURATED if b.max() >= white else b.mean() * 254 / top for b in row] for row in blocks]


@pytest.mark.sanitize
@pytest.mark.parametrize(
    ("dtype", "shape", "top", "white"),
    [
        ("u1", (70, 101), 255, 255),
        ("u2", (70, 101), 4096, 65535),
        ("u1", (70, 101, 3), 255, 255),
        ("f4", (70, 101), 1, np.inf),
    ],
)
def test_an_image_is_averaged_and_its_saturation_marked(start_daemon, tmp_path, dtype, shape, top, white):
    frame = np.random.default_rng(2).uniform(0, 0.99 * top, shape).astype(dtype)
    if dtype == "u1":
        frame[33, 47] = 255
    daemon = show(start_daemon, tmp_path, frame)
    for topic, crop, factor in [
        ("preview/0,0,9999,9999,34,image;", frame, 3),
        ("preview/40,30,20,10,500,image;", frame[30:40, 40:60], 1),
        ("preview/500,500,9,9,9,image;", frame[-1:, -1:], 1),
    ]:
        message = daemon.subscribe(topic).receive()
        assert (message["factor"], message["size"]) == (factor, [101, 70])
        np.testing.assert_allclose(message.arrays["image"], reduced(crop, factor, white, top), atol=0.51)
        assert np.array_equal(message.arrays["histogram"], np.histogram(frame, 64, (0, top))[0])


def test_a_stopped_daemon_still_shows_its_last_image(start_daemon, tmp_path):
    frame = np.zeros((40, 40), np.uint8)
    frame[:, 20:] = 50
    daemon = show(start_daemon, tmp_path, frame)
    daemon.subscribe("preview/nonsense", "preview/0,0,0,0,0,image;", "preview/-1,0,9,9,9,image;")
    edges = daemon.subscribe("preview/0,0,40,40,40,sobel;").receive()
    assert list(np.flatnonzero(edges.arrays["image"][5])) == [19, 20]
    assert edges["mean_gradient"] == pytest.approx(5)
    daemon.ask("stop")
    assert daemon.subscribe("preview/18,0,4,1,40,image;").receive().arrays["image"].tolist() == [
        [0, 0, 50, 50]
    ]


def test_a_dense_field_is_thinned_to_true_values(start_daemon):
    daemon = start_daemon({"correlation.step": 1, "correlation.subset": 15, "source.autostart": False})
    subscriber = daemon.subscribe("field", "preview/0,0,192,160,192,image;")
    daemon.ask("start")
    fields = {}
    while True:
        message = subscriber.receive()
        if message.topic == "field":
            fields[message["seq"]] = message
        elif message["part"] == "field" and message["seq"] > 0 and message["seq"] in fields:
            break
    whole = fields[message["seq"]]
    assert message["grid"] == {**whole["grid"], "step": 2}
    for name in ("u", "v", "exx"):
        assert np.array_equal(message.arrays[name], whole.arrays[name][::2, ::2], equal_nan=True)
