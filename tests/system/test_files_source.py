"""Folders as labs leave them, stacks, looping and watched folders."""

import io
import time

import numpy as np
import pytest
import tifffile
from harness import analyze, read_table, wait_for
from PIL import Image
from speckle_images import speckle

pytestmark = pytest.mark.sanitize


def numbered(number):
    return np.full((8, 12), number, np.uint8)


def start_on(start_daemon, path, settings=None):
    """A daemon that has just been started on the path, and a subscriber to its frames."""
    fixed = {"source.type": "files", "source.path": str(path), "source.autostart": False, "source.fps": 0}
    daemon = start_daemon({**fixed, "pipeline": [], **(settings or {})})
    frames = daemon.subscribe("frame")
    daemon.ask("start")
    return daemon, frames


def numbers(frames, count):
    return [frames.receive().arrays["image"][0, 0] for _ in range(count)]


def test_a_lab_folder_is_read_in_natural_order(start_daemon, tmp_path):
    names = ["Éprouvette 1.TIF", "Éprouvette 2.png", "Éprouvette 007.bmp", "Éprouvette 10.Tiff"]
    for number, name in enumerate(names):
        Image.fromarray(numbered(number)).save(tmp_path / name)
    for stray in ("Thumbs.db", "._Éprouvette 1.TIF", ".DS_Store", "load.csv", "notes.tif.txt"):
        (tmp_path / stray).write_text("stray")
    (tmp_path / "old.tif").mkdir()
    daemon, frames = start_on(start_daemon, tmp_path)
    assert numbers(frames, 4) == [0, 1, 2, 3]
    counts = daemon.wait_state("stopped")["frames"]
    assert (counts["acquired"], counts["dropped"]) == (4, 0)


def test_stacks_and_mixed_colour_play_in_order_and_loop(start_daemon, tmp_path):
    with tifffile.TiffWriter(tmp_path / "a.tif") as pages:
        pages.write(numbered(0))
        pages.write(numbered(99)[::2, ::2], subfiletype=1)
        pages.write(numbered(1))
    np.save(tmp_path / "b.npy", np.stack([numbered(2), numbered(3)]))
    Image.fromarray(np.full((8, 12, 3), (0, 7, 0), np.uint8)).save(tmp_path / "c.png")
    _, frames = start_on(
        start_daemon, tmp_path, {"source.loop": True, "source.fps": 100, "memory.buffers": 16}
    )
    assert numbers(frames, 12) == [0, 1, 2, 3, 4, 0, 1, 2, 3, 4, 0, 1]


@pytest.mark.parametrize(
    "options", [{}, {"byteorder": ">"}, {"bigtiff": True}, {"bigtiff": True, "byteorder": ">"}]
)
def test_pages_of_every_kind_of_tiff_up_to_a_broken_end(start_daemon, tmp_path, options):
    path = tmp_path / "pages.tif"
    with tifffile.TiffWriter(path, **options) as pages:
        for number in range(6):
            pages.write(numbered(number))
    with tifffile.TiffFile(path) as whole:
        end = whole.pages[4].offset + 8
    path.write_bytes(path.read_bytes()[:end])
    daemon, frames = start_on(start_daemon, path)
    assert numbers(frames, 4) == [0, 1, 2, 3]
    assert daemon.wait_state("stopped")["frames"]["dropped_by"]["invalid"] == 1
    assert "page 5" in daemon.log()


def test_a_slice_follows_the_reference(start_daemon, tmp_path):
    np.save(tmp_path / "stack.npy", np.stack([numbered(number) for number in range(9)]))
    daemon, frames = start_on(start_daemon, tmp_path, {"source.frames": "4:7"})
    assert numbers(frames, 4) == [0, 4, 5, 6]
    assert daemon.wait_state("stopped")["frames"]["acquired"] == 4
    for wrong in ("7:4", "4", "a:b", "20:"):
        assert not daemon.request("set", settings={"source.frames": wrong})["ok"]


def test_inputs_with_one_stem_keep_their_own_results(tmp_path):
    paths = [tmp_path / name for name in ("ref.png", "a/x.png", "a/x.tif", "b/x.png", "b/X.bmp", "b/x~2.png")]
    for number, path in enumerate(paths):
        path.parent.mkdir(exist_ok=True)
        Image.fromarray(speckle(0.25 * number)).save(path)
    assert analyze(paths, tmp_path / "out").returncode == 0
    for number, stem in enumerate(["x", "x~2", "x~3", "X~4", "x~2~2"], 1):
        table = read_table(tmp_path / "out" / f"{stem}.csv")
        assert np.nanmedian(table["u_px"]) == pytest.approx(0.25 * number, abs=0.01)


def test_a_mask_in_the_folder_is_no_frame(tmp_path):
    Image.fromarray(np.full_like(speckle(), 255)).save(tmp_path / "mask.png")
    for number in range(2):
        Image.fromarray(speckle(number / 2)).save(tmp_path / f"shot{number}.png")
    assert (
        analyze([tmp_path], tmp_path / "out", {"correlation.mask": str(tmp_path / "mask.png")}).returncode
        == 0
    )
    assert [path.name for path in tmp_path.glob("out/*.csv")] == ["shot1.csv"]


def encoded(number, kind):
    content = io.BytesIO()
    Image.fromarray(numbered(number)).save(content, kind)
    return content.getvalue()


def test_a_watched_folder_takes_images_once_they_are_whole(start_daemon, tmp_path):
    daemon, frames = start_on(start_daemon, tmp_path, {"source.watch": True})
    daemon.wait_state("waiting")
    (tmp_path / "1.png").write_bytes(encoded(1, "PNG"))
    assert numbers(frames, 1) == [1]

    # Closed while half written, with a later image already there.
    (tmp_path / "2.png").write_bytes(encoded(2, "PNG")[:40])
    (tmp_path / "3.png").write_bytes(encoded(3, "PNG"))
    time.sleep(0.4)
    (tmp_path / "2.png").write_bytes(encoded(2, "PNG"))
    assert numbers(frames, 2) == [2, 3]

    # At its full size and readable, but still open and without its pixels.
    with (tmp_path / "4.bmp").open("wb", buffering=0) as file:
        file.write(encoded(0, "BMP"))
        time.sleep(0.4)
        file.seek(0)
        file.write(encoded(4, "BMP"))
    (tmp_path / ".partial").write_bytes(encoded(5, "TIFF"))
    (tmp_path / ".partial").rename(tmp_path / "5.tif")
    assert numbers(frames, 2) == [4, 5]
    wait_for(lambda: daemon.status()["frames"]["processed"] == 5)
    assert daemon.status()["frames"]["dropped"] == 0


def test_an_empty_folder_is_refused_by_name(tmp_path):
    result = analyze([tmp_path], tmp_path / "out")
    assert result.returncode == 1
    assert f"{tmp_path}: the folder holds no" in result.stderr
