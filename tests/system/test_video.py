"""Videos as inputs: their samples, times, rotation and damage."""

import os
import subprocess

import h5py
import numpy as np
import pytest
from harness import BACKEND, analyze, run_program
from photos import QUICK, STEP_PX, photo, run_on, series_in

KEEP = {"export.formats": ["csv", "hdf5"]}
SMALL = {"gauges": [{"name": "a", "from": [40, 20], "to": [200, 20]}], "correlation.subset": 15, **KEEP}
SMALL["correlation.step"] = 20


def frames(count=4):
    return np.stack([np.asarray(photo(number)) for number in range(count)])


def encode(path, images, *options, raw="gray"):
    size = f"{images.shape[2]}x{images.shape[1]}"
    source = ["-f", "rawvideo", "-pix_fmt", raw, "-s", size, "-framerate", "25", "-i", "-"]
    subprocess.run(
        ["ffmpeg", "-v", "error", *source, *options, f"file:{path}"], input=images.tobytes(), check=True
    )
    return path


def reference_in(out):
    with h5py.File(out / "results.h5") as file:
        return file["entry/reference/data"][0]


def shifts_in(out):
    tables = sorted(out.glob("*_0000*.csv"))
    return [np.nanmedian(np.genfromtxt(table, delimiter=",", names=True)["u_px"]) for table in tables]


def photron(tmp_path, data, bits, shape):
    count, height, width = shape
    facts = {"Record Rate(fps)": 1000, "Original Total Frame": 99, "Total Frame": count, "Save Step": 2}
    facts |= {"Image Width": width, "Image Height": height, "Color Bit": bits}
    (tmp_path / "a.cih").write_text("#Header\r\n" + "".join(f"{k} : {v}\r\n" for k, v in facts.items()))
    (tmp_path / "a.mraw").write_bytes(data)
    return tmp_path / "a.mraw"


@pytest.mark.sanitize
def test_every_bit_and_every_frame_arrives_in_order(tmp_path):
    images = frames(6).astype("<u2") * 256 + np.random.default_rng(0).integers(0, 256, frames(6).shape, "<u2")
    video = encode(tmp_path / "-a b:c.mkv", images, "-c:v", "ffv1", raw="gray16le")
    series, _ = run_on([video], tmp_path / "out", KEEP)
    np.testing.assert_array_equal(reference_in(tmp_path / "out"), images[0])
    np.testing.assert_allclose(series["time_s"], np.arange(6) / 25)
    np.testing.assert_allclose(shifts_in(tmp_path / "out"), STEP_PX * np.arange(1, 6), atol=0.02)
    assert run_on([video], tmp_path / "part", None, "--frames=4:5")[0]["time_s"].tolist() == [0, 0.16]


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("a.avi", ["-c:v", "libx264", "-pix_fmt", "yuv420p"]),
        ("a.MOV", ["-c:v", "png", "-pix_fmt", "rgb24"]),
        ("a.mkv", ["-c:v", "ffv1", "-pix_fmt", "yuv422p10le"]),
    ],
)
def test_other_codings(tmp_path, name, options):
    series, _ = run_on([encode(tmp_path / name, frames(), *options)], tmp_path / "out")
    np.testing.assert_allclose(series["time_s"], np.arange(4) / 25)
    np.testing.assert_allclose(shifts_in(tmp_path / "out"), STEP_PX * np.arange(1, 4), atol=0.15)


@pytest.mark.sanitize
def test_the_daemon_plays_a_video_in_a_loop(start_recorder, tmp_path):
    video = encode(tmp_path / "a.mkv", frames(), "-c:v", "ffv1")
    daemon = start_recorder({**QUICK, "source.type": "files", "source.path": str(video), "source.loop": True})
    gauges = daemon.subscribe("gauges")
    daemon.ask("start", count=10)
    assert [gauges.receive()["file"] for _ in range(10)] == [f"a_{n % 4:06}" for n in range(10)]


def test_a_gap_is_not_filled_and_the_rotation_is_honoured(shared_data, tmp_path):
    videos = shared_data / "after_test/video"
    series, _ = run_on([videos / "band_gap.mp4"], tmp_path / "a", {**SMALL, "correlation.step": 100})
    assert len(series) == 25 and series["time_s"][9:11] == pytest.approx([9 / 14, 15 / 14])
    run_on([videos / "band_rotated.mp4"], tmp_path / "b", {**SMALL, "correlation.step": 100}, "--frames=1:2")
    upright, turned = reference_in(tmp_path / "a"), reference_in(tmp_path / "b")
    assert turned.shape == (256, 720) and any(np.array_equal(np.rot90(upright, k), turned) for k in (1, 3))


@pytest.mark.parametrize(
    ("name", "shift", "total", "interval"),
    [
        ("packed_12bpp.cine", 6, 11394521, 0.01),
        ("phantom_v7_raw_16bpp.cine", 4, 37746728, 0.0125),
        ("beam.mraw", 0, 2598732, 1 / 150),
    ],
)
def test_high_speed_cameras(shared_data, tmp_path, name, shift, total, interval):
    series, _ = run_on([shared_data / "after_test/video" / name], tmp_path, SMALL)
    assert (reference_in(tmp_path) >> shift).sum() == total
    np.testing.assert_allclose(series["time_s"], interval * np.arange(6), atol=1e-8)


@pytest.mark.sanitize
def test_packed_photron_frames_and_a_short_file(tmp_path):
    images = frames().astype(np.uint16) * 16 + 5
    bits = np.unpackbits(images.astype(">u2").view(np.uint8)).reshape(-1, 16)[:, 4:]
    video = photron(tmp_path, np.packbits(bits).tobytes()[:-10], 12, images.shape)
    done = analyze([video], tmp_path / "out", {**QUICK, **KEEP})
    assert done.returncode == 1 and "damaged after its first 3 frames" in done.stderr
    np.testing.assert_array_equal(reference_in(tmp_path / "out"), images[0])
    assert series_in(tmp_path / "out")["time_s"].tolist() == [0, 0.002, 0.004]


@pytest.mark.sanitize
def test_a_photron_header_in_xml(tmp_path):
    images = frames()
    size = f"<resolution><width>{images.shape[2]}</width><height>{images.shape[1]}</height></resolution>"
    xml = (
        "<cih><deviceInfo><recordRate>7</recordRate><resolution><width>9</width></resolution></deviceInfo>"
        f"<imageDataInfo>{size}<colorInfo><bit>8</bit></colorInfo></imageDataInfo>\r\n"
        "<frameInfo><totalFrame>4</totalFrame><skipFrame>5</skipFrame></frameInfo>"
        "<recordInfo><recordRate>1000</recordRate></recordInfo><comment>Prüfung</comment></cih>"
    )
    (tmp_path / "a.cihx").write_bytes(bytes(64) + xml.encode("latin-1") + bytes(8))
    (tmp_path / "a.mraw").write_bytes(images.tobytes())
    series, _ = run_on([tmp_path / "a.mraw"], tmp_path / "out", KEEP)
    np.testing.assert_array_equal(reference_in(tmp_path / "out"), images[0])
    assert series["time_s"].tolist() == [0, 0.005, 0.01, 0.015]
    os.truncate(tmp_path / "a.cihx", 200)
    done = analyze([tmp_path / "a.cihx"], tmp_path / "cut")
    assert done.returncode == 1 and "a.cihx is damaged" in done.stderr


def test_a_cine_under_an_outside_clock_has_its_stamps(shared_data, tmp_path):
    data = bytearray((shared_data / "after_test/video/phantom_v7_raw_16bpp.cine").read_bytes())
    stamps = np.frombuffer(data, "<u8", 6, data.index(b"\x38\0\0\0\xea\x03") + 8)
    seconds = np.array([0, 0.02, 0.04, 0.5, 0.51, 2])
    stamps[:] = stamps[0] + (seconds * 2**32).astype(np.uint64)
    (tmp_path / "a.cine").write_bytes(data)
    np.testing.assert_allclose(
        run_on([tmp_path / "a.cine"], tmp_path, SMALL)[0]["time_s"], seconds, atol=1e-8
    )


@pytest.mark.parametrize(("name", "coding"), [("a.avi", "mjpeg"), ("a.mkv", "ffv1")])
def test_a_cut_file_gives_its_good_frames(tmp_path, name, coding):
    video = encode(tmp_path / name, frames(8), "-c:v", coding, "-q:v", "1")
    os.truncate(video, video.stat().st_size * 7 // 10)
    done = analyze([video], tmp_path / "out", QUICK)
    assert done.returncode == 1 and f"{name} is damaged" in done.stderr
    shifts = shifts_in(tmp_path / "out")
    assert 3 <= len(shifts) <= 5
    np.testing.assert_allclose(shifts, STEP_PX * np.arange(1, len(shifts) + 1), atol=0.05)


def test_frames_that_the_decoder_patched_are_left_out(shared_data, tmp_path):
    whole = shared_data / "after_test/video/band_gap.mp4"
    data = bytearray(whole.read_bytes())
    data[len(data) * 3 // 4 : len(data) * 3 // 4 + 1500] = bytes(1500)
    (tmp_path / "band_gap.mp4").write_bytes(data)
    settings = {"gauges": [{"name": "a", "from": [77, 80], "to": [93, 496]}], "correlation.step": 100}
    done = analyze([tmp_path / "band_gap.mp4"], tmp_path / "out", settings)
    assert done.returncode == 1 and "is damaged" in done.stderr
    kept, expected = series_in(tmp_path / "out"), run_on([whole], tmp_path / "whole", settings)[0]
    assert 1 < len(kept) < 25 and kept["a_strain"].tolist() == expected["a_strain"][: len(kept)].tolist()


def test_no_video_and_no_ffmpeg(tmp_path):
    (tmp_path / "a.mp4").write_text("no video")
    done = analyze([tmp_path / "a.mp4"], tmp_path / "out")
    assert done.returncode == 1 and "a.mp4: no frame can be read" in done.stderr
    command = ["analyze", tmp_path / "a.mp4", "--out", tmp_path / "out", "--set", f"backend={BACKEND}"]
    done = run_program("gpuvisiond", *command, env={**os.environ, "PATH": str(tmp_path)})
    assert done.returncode == 1 and "apt install ffmpeg" in done.stderr
