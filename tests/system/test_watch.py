"""Watched folders that are replaced, vanish, grow large or hold more than frames."""

import shutil

import pytest
from harness import wait_for
from PIL import Image
from recordings import table
from test_files_source import encoded, numbered, numbers, start_on

pytestmark = pytest.mark.sanitize


def fill(folder, images):
    folder.mkdir(exist_ok=True)
    for name, number in images.items():
        (folder / name).write_bytes(encoded(number, "PNG"))
    return folder


def watch(start_daemon, folder, settings=None):
    return start_on(start_daemon, folder, {"source.watch": True, **(settings or {})})


@pytest.mark.parametrize("way", ["moved", "removed", "emptied", "linked"])
def test_a_folder_that_is_replaced_gives_all_its_images(start_daemon, tmp_path, way):
    folder, old = tmp_path / "in", {"1.png": 1, "2.png": 2}
    if way == "linked":
        folder.symlink_to(fill(tmp_path / "old", old))
    daemon, frames = watch(start_daemon, fill(folder, old))
    assert numbers(frames, 2) == [1, 2]
    new = {"1.png": 11, "2.png": 12, "3.png": 13}
    if way == "moved":
        ready = fill(tmp_path / "new", new)
        folder.rename(tmp_path / "old")
        ready.rename(folder)
    elif way == "linked":
        (tmp_path / "link").symlink_to(fill(tmp_path / "new", new))
        (tmp_path / "link").rename(folder)
    else:
        for path in folder.iterdir():
            path.unlink()
        if way == "removed":
            folder.rmdir()
        fill(folder, new)
    assert numbers(frames, 3) == [11, 12, 13]
    fill(folder, {"4.png": 14})
    assert numbers(frames, 1) == [14]
    assert daemon.status()["frames"]["dropped"] == 0


def test_a_folder_that_vanishes_is_awaited_and_gives_nothing_twice(start_daemon, tmp_path):
    folder = fill(tmp_path / "in", {"1.png": 1})
    daemon, frames = watch(start_daemon, folder)
    assert numbers(frames, 1) == [1]
    folder.rename(tmp_path / "away")
    assert "has gone" in daemon.wait_state("waiting")["source"]["waiting"]
    fill(tmp_path / "away", {"2.png": 2}).rename(folder)
    assert numbers(frames, 1) == [2]
    daemon.wait_state("running")
    shutil.rmtree(folder)
    daemon.wait_state("waiting")


def test_the_reference_comes_first_and_what_is_no_frame_never(start_daemon, tmp_path):
    folder = fill(tmp_path / "in", {"a_1.png": 1, "reference.png": 0, "roi.png": 99})
    Image.fromarray(numbered(99)[:4]).save(folder / "curve.png")
    _, frames = watch(start_daemon, folder)
    assert numbers(frames, 2) == [0, 1]
    fill(folder, {"a_1_mask.png": 99, "a_2.png": 2})
    assert numbers(frames, 1) == [2]


def test_a_second_camera_is_left_out(start_daemon, tmp_path):
    pairs = [{f"s_000{n}_0.png": n, f"s_000{n}_1.png": 99} for n in range(4)]
    folder = fill(tmp_path / "in", pairs[0] | pairs[1])
    _, frames = watch(start_daemon, folder, {"source.reference": "s_0000_0.png"})
    fill(folder, pairs[2] | pairs[3])
    assert numbers(frames, 4) == [0, 1, 2, 3]


def test_times_follow_a_list_that_grows(start_daemon, tmp_path):
    folder = fill(tmp_path / "in", {})
    listing = folder / "list.csv"
    daemon, frames = watch(
        start_daemon, folder, {"source.times": str(listing), "record.directory": str(tmp_path)}
    )
    daemon.ask("record", name="watched")
    text = "File;Time\n"
    for number in range(3):
        text += f"{number}.png;{100 + 2 * number}\n"
        listing.write_text(text)
        fill(folder, {f"{number}.png": number})
        assert numbers(frames, 1) == [number]
    wait_for(lambda: daemon.status()["frames"]["processed"] == 3)
    path = daemon.ask("record", stop=True)["record"]["path"]
    assert table(path, "/entry/instrument/detector")["taken_ns"].tolist() == [0, 2e9, 4e9]
