"""correlate, Pipeline, sobel and nearest, against known motion, NumPy and the daemon."""

import gc
import pickle
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from in_process import ON_BACKEND, PACKAGE, gpuvision
from PIL import Image
from scenes import GAUGES, median_shift, push, sobel_magnitude, speckle

SCALE = {"scale.from": [0, 0], "scale.to": [100, 0], "scale.distance": 25}


def correlate(reference, image, settings=None, **options):
    return gpuvision.correlate(reference, image, {**ON_BACKEND, **(settings or {})}, **options)


def test_correlate_finds_a_known_shift():
    field = correlate(speckle(), speckle((2.3, -1.4)), {"correlation.step": 5, **SCALE})
    ok = field["status"] == 0
    assert median_shift(field) == pytest.approx((2.3, -1.4), abs=0.005)
    assert abs(field["exx"][ok]).mean() < 3e-4
    assert field["points_ok"] == ok.sum() and field["grid"]["step"] == 5
    np.testing.assert_allclose(field["u_mm"], field["u"] / 4)
    x, y = field.coordinates()
    assert x.shape == field["u"].shape and x[0, 1] - x[0, 0] == y[1, 0] - y[0, 0] == 5


def test_a_pipeline_gives_the_daemons_bits(start_daemon):
    stages = ["sobel", "correlation", "strain", "gauges", "match"]
    settings = {"pipeline": stages, "gauges": GAUGES, "correlation.outputs": ["warp"], **SCALE}
    daemon = start_daemon({"source.type": "stream", **settings})
    subscriber = daemon.subscribe("field", "gauges", "matches", "sobel")
    frames = [speckle((0.7 * n, 0.2 * n)) for n in range(4)]
    pipeline = gpuvision.Pipeline({**ON_BACKEND, **settings})
    pipeline.reference(frames[0])
    for frame in frames:
        push(daemon, frame)
        topics = pipeline.process(frame).topics
        for message in [subscriber.receive() for _ in range(4)]:
            ours = topics.pop(message.topic)
            assert ours.header.items() <= message.items()
            for name, array in message.arrays.items():
                np.testing.assert_array_equal(ours[name], array, err_msg=name)


def test_results_outlive_later_calls_and_their_pipeline():
    with gpuvision.Pipeline(ON_BACKEND) as pipeline:
        pipeline.reference(speckle())
        fields = [pipeline.process(speckle((shift, 0))) for shift in (0.5, 1.0)]
    with pytest.raises(gpuvision.Refused, match="closed"):
        pipeline.process(speckle())
    copied = pickle.loads(pickle.dumps(fields[0]))
    arrays = [field["u"] for field in fields]
    del fields
    gc.collect()
    correlate(speckle(), speckle((3, 0)))
    assert [np.nanmedian(u) for u in (*arrays, copied["u"])] == pytest.approx([0.5, 1, 0.5], abs=0.005)


@pytest.mark.parametrize(
    "form",
    [
        lambda image: image.astype(">u2") * 200,
        lambda image: image / 255,
        lambda image: np.asfortranarray(image),
        lambda image: np.pad(image, 9)[9:-9, 9:-9],
        lambda image: image[::-1].copy()[::-1],
        lambda image: np.stack([image] * 3, axis=2),
        lambda image: image.tolist(),
        Image.fromarray,
    ],
)
def test_any_order_stride_and_type_is_taken(form):
    assert median_shift(correlate(form(speckle()), form(speckle((1.5, 0.25))))) == pytest.approx(
        (1.5, 0.25), abs=0.005
    )


def test_a_mask_comes_as_an_array_or_a_file(tmp_path):
    mask = np.zeros((160, 192), bool)
    mask[:, :100] = True
    Image.fromarray(mask.astype(np.uint8)).save(tmp_path / "mask.png")
    pair = speckle(), speckle((1, 0))
    field = correlate(*pair, mask=mask)
    assert field.coordinates()[0][field["status"] == 0].max() < 100 and field["points_ok"] > 50
    np.testing.assert_array_equal(
        correlate(*pair, {"correlation.mask": tmp_path / "mask.png"})["u"], field["u"]
    )


def test_a_new_reference_may_have_another_size():
    pipeline = gpuvision.Pipeline(ON_BACKEND)
    for size in (160, 192), (96, 112), (96, 112):
        pipeline.reference(speckle(size=size))
        assert median_shift(pipeline.process(speckle((1, 2), size))) == pytest.approx((1, 2), abs=0.005)


@pytest.mark.parametrize(
    ("reference", "image", "settings", "words"),
    [
        (speckle(), speckle(size=(96, 112)), {}, "image: it is 112x96 .* the reference is 192x160"),
        (speckle(), speckle().astype("u2"), {}, "uint16, but the reference is .* uint8"),
        (np.zeros(9), speckle(), {}, r"reference: its shape is \[9\]"),
        (speckle(), np.zeros((4, 5, 2)), {}, r"image: its shape is \[4, 5, 2\]"),
        (speckle(), np.zeros((0, 5)), {}, r"image: its shape is \[0, 5\]"),
        (speckle().astype(complex), speckle(), {}, "reference: its type is complex128"),
        (speckle(), "a.png", {}, "image: its type is str"),
        (speckle(), speckle(), {"correlation.stpe": 5}, 'did you mean "correlation.step"'),
        (speckle(), speckle(), {"correlation.subset": 20}, "correlation.subset: must be odd"),
        (speckle(), speckle(), {"correlation.step": float("nan")}, "correlation.step: "),
        (speckle(), speckle(), {"scale.distance": 2}, "scale.distance: needs scale.to"),
        (speckle(), speckle(), {"pipeline": []}, "pipeline: it lists no stage"),
        (speckle(), speckle(seed=2), {"correlation.on_failure": "stop"}, "points failed"),
    ],
)
def test_what_is_wrong_is_named(reference, image, settings, words):
    with pytest.raises(gpuvision.Refused, match=words):
        correlate(reference, image, settings)


def test_process_needs_a_reference():
    with pytest.raises(gpuvision.Refused, match="no reference") as refusal:
        gpuvision.Pipeline(ON_BACKEND).process(speckle())
    assert refusal.value.code == "state"


def test_sobel_is_numpys():
    image = np.random.default_rng(1).integers(0, 65536, (37, 53), np.uint16)
    result = gpuvision.sobel(image, {**ON_BACKEND, "sobel.gradients": True})
    np.testing.assert_array_equal(result["magnitude"], sobel_magnitude(image))
    assert result["gx"].dtype == np.int32 and result.topic == "sobel"


def test_nearest_is_numpys():
    query, train = (np.random.default_rng(n).integers(0, 256, (n, 16), np.uint8) for n in (20, 300))
    distances = abs(query[:, None].astype(int) - train).sum(axis=2)
    found = gpuvision.nearest(query, train, "sad", 3, ON_BACKEND)
    np.testing.assert_array_equal(found["index"], distances.argsort(axis=1, kind="stable")[:, :3])
    np.testing.assert_array_equal(found["distance"], np.sort(distances)[:, :3])
    columns = gpuvision.nearest(query.T, train.T, "sad", 3, {**ON_BACKEND, "nearest.vectors": "columns"})
    np.testing.assert_array_equal(columns["index"], found["index"])
    for arguments, words in [(("l2", 1), "metric"), (("sad", 0), "k: "), (("sad", 1.5), "k: ")]:
        with pytest.raises(gpuvision.Refused, match=words):
            gpuvision.nearest(query, train, *arguments, ON_BACKEND)


def test_pipelines_run_side_by_side():
    shifts = [0.25 * n for n in range(1, 7)]
    with ThreadPoolExecutor(3) as pool:
        fields = pool.map(lambda shift: correlate(speckle(), speckle((shift, 0))), shifts)
    assert [median_shift(field)[0] for field in fields] == pytest.approx(shifts, abs=0.005)


def test_python_runs_on_during_a_call():
    """With no forced switches, this thread runs before the other ends only if that lets go of the GIL."""
    pipeline = gpuvision.Pipeline({**ON_BACKEND, "correlation.step": 2})
    pipeline.reference(speckle())
    image, seen, calls = speckle((1, 0)), [], []

    def work():
        while not seen and len(calls) < 500:
            calls.append(pipeline.process(image))

    interval = sys.getswitchinterval()
    sys.setswitchinterval(1000)
    try:
        thread = threading.Thread(target=work)
        thread.start()
        seen.append(len(calls))
        thread.join()
    finally:
        sys.setswitchinterval(interval)
    assert seen[0] < 500


def test_it_prints_nothing_and_leaves_signals_alone(tmp_path):
    (tmp_path / "broken.tif").write_bytes(b"II*\0" + bytes(range(64)))
    script = f"""
import contextlib, numpy, gpuvision
signals = lambda: [line for line in open("/proc/self/status") if line[:6] in ("SigBlk", "SigIgn", "SigCgt")]
import threading; thread = threading.Thread(); thread.start(); thread.join()  # the C library claims its own
before = signals()
image = numpy.random.default_rng(1).random((80, 80))
gpuvision.correlate(image, image)
with contextlib.suppress(gpuvision.Refused):
    gpuvision.correlate(image, image, {{"correlation.mask": "{tmp_path}/broken.tif"}})
assert signals() == before
"""
    done = subprocess.run([sys.executable, "-c", script], cwd=PACKAGE, capture_output=True, text=True)
    assert (done.returncode, done.stdout, done.stderr) == (0, "", "")


def test_plot_puts_each_value_at_its_point():
    pytest.importorskip("matplotlib").use("Agg")
    mask = np.ones((160, 192), bool)
    mask[60:100, 60:100] = False
    field = correlate(speckle(), speckle((1, 0)), mask=mask)
    axes = field.plot("u", image=speckle())
    axes.figure.canvas.draw()
    x, y = field.coordinates()
    colours = axes.images[-1]
    assert list(colours.get_extent()) == [x.min() - 5, x.max() + 5, y.max() + 5, y.min() - 5]
    np.testing.assert_array_equal(colours.get_array().filled(np.nan), field["u"])
    assert colours.get_array().mask.any() and colours.colorbar.ax.get_ylabel() == "u (px)"
    assert field.plot().images[-1].colorbar.ax.get_ylabel() == "exx"
    with pytest.raises(gpuvision.Refused, match='no array of points "w"'):
        field.plot("w")
