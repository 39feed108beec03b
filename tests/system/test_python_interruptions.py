"""The Python package after a crash or a power cut: cut, damaged and joined files, and subscribers."""

import contextlib
import shutil
import subprocess
import sys

import gpuvision
import h5py
import numpy as np
import pytest
from harness import BUILD, DEADLINE, ROOT, wait_for
from recordings import DETECTOR, run_frames, table, wait_written
from test_network import DESK, RIG, Host, guarded, keys  # noqa: F401

FRAMES = 12
DAEMON_DOWN = 3

# Prints a line for each file: "whole" if all that it holds is what the first file holds, or else the error.
READER = """
import sys, numpy, gpuvision
def read(path):
    with gpuvision.open_recording(path) as recording:
        return [recording.frames[:], recording.field["status"][:], recording.gauges["seq"][:]]
truth = read(sys.argv[1])
for path in sys.argv[2:]:
    try:
        print("whole" if all(map(numpy.array_equal, read(path), truth)) else "WRONG")
    except gpuvision.Error as error:
        print(type(error).__name__)
"""


@pytest.fixture
def unclosed(start_recorder, tmp_path):
    """A recording as a crash leaves it."""
    daemon = start_recorder()
    daemon.ask("record", name="live")
    run_frames(daemon, FRAMES)

    def complete():
        with gpuvision.open_recording(tmp_path / "live.h5") as live:
            return len(live.frames) == live.field.rows == live.gauges.rows == FRAMES

    wait_for(complete)
    daemon.process.kill()
    daemon.process.wait()
    return tmp_path / "live.h5"


def read_variants(original, contents):
    """In a process of its own, since a hang inside HDF5 cannot be interrupted."""
    paths = [original.with_name(f"variant{number}.h5") for number in range(len(contents))]
    for path, content in zip(paths, contents, strict=True):
        path.write_bytes(content)
    command = [sys.executable, "-c", READER, original, *paths]
    done = subprocess.run(
        command, cwd=ROOT / "client" / "python", capture_output=True, text=True, timeout=DEADLINE, check=False
    )
    assert done.returncode == 0, done.stderr
    return done.stdout.split()


def test_an_unclosed_file_that_is_cut_short_is_refused(unclosed):
    whole = unclosed.read_bytes()
    lengths = np.linspace(0.02, 0.9, 20) * len(whole)
    outcomes = read_variants(unclosed, [whole, *(whole[: int(length)] for length in lengths)])
    assert outcomes == ["whole"] + ["Damaged"] * 20


def test_an_unclosed_file_that_ends_in_zeros_is_refused(unclosed):
    with h5py.File(unclosed, "r", swmr=True) as file:
        columns = file["entry/field"]
        chunks = [columns[name].id.get_chunk_info(0) for name in ("status", "zncc")]
    holed = bytearray(whole := unclosed.read_bytes())
    for chunk in chunks:
        place = slice(chunk.byte_offset, chunk.byte_offset + chunk.size)
        holed[place] = bytes(len(holed[place]))
    half = whole[: len(whole) // 2].ljust(len(whole), b"\0")
    assert read_variants(unclosed, [holed, half]) == ["Damaged"] * 2


def test_an_unclosed_file_with_damaged_metadata_is_refused_at_once(unclosed):
    whole = unclosed.read_bytes()
    variants = [whole.replace(mark, mark.lower()) for mark in (b"EAHD", b"EAIB", b"OHDR")]
    outcomes = read_variants(unclosed, variants)
    assert outcomes[:2] == ["Damaged"] * 2 and outcomes[2] in ("Damaged", "Error")


@pytest.mark.parametrize("compress", [False, True])
def test_a_growing_file_is_not_taken_for_a_cut_one(start_recorder, tmp_path, compress):
    daemon = start_recorder({"source.fps": 200, "record.compress": compress})
    daemon.ask("record", name="live")
    run_frames(daemon, 1)

    def holds_the_reference():
        with gpuvision.open_recording(tmp_path / "live.h5") as recording:
            return len(recording.frames) == recording.field.rows == 1

    wait_for(holds_the_reference)
    daemon.ask("start")
    with gpuvision.open_recording(tmp_path / "live.h5") as held:

        def has_grown():
            with gpuvision.open_recording(tmp_path / "live.h5") as again:
                assert again.frames[-1].any() and held.field["time_ns"][-1] > 0
                return len(again.frames) > 400

        wait_for(has_grown)


def test_the_parts_of_a_test_are_read_as_one(unclosed):
    with gpuvision.open_recording(unclosed) as single:
        frames, runs, events = single.frames[:], single.field["run"][:], single.events
        for number, (test, ending) in enumerate([("ours", ""), ("ours", ".part2"), ("other", ".part3")], 1):
            with h5py.File(unclosed.with_name(f"long{ending}.h5"), "w") as part:
                single.file.copy("entry", part)
                part.attrs.update({**single.file.attrs, "test": test, "part": number})
                part["entry/reference/run"][0] = number == 1
    for name in ("long.h5", "long.part2.h5"):
        with gpuvision.open_recording(unclosed.with_name(name)) as joined:
            both = np.concatenate([frames, frames])
            for index in np.s_[:, FRAMES, -1, 3::5, ::-7, [FRAMES + 1, 0], 9:9, (slice(10, 15), 4)]:
                assert np.array_equal(joined.frames[index], both[index]), index
            assert joined.field["run"][:].tolist() == [*runs, *(runs + 2)]
            assert (joined.events, joined.table("reference").rows) == (events * 2, 1)
    shutil.move(unclosed.with_name("long.h5"), unclosed.with_name("elsewhere.h5"))
    with pytest.warns(gpuvision.GapWarning, match="part 1"):
        assert len(gpuvision.open_recording(unclosed.with_name("long.part2.h5")).frames) == FRAMES


def test_a_test_that_outlived_its_daemon_is_one_recording(start_recorder, tmp_path):
    settings = {"source.autostart": True, "source.fps": 50}
    first = start_recorder(settings)
    first.ask("record", name="long")
    first.wait_status(lambda status: status["record"]["written"] > 60)
    first.process.kill()
    first.process.wait()
    second = start_recorder({**settings, "control.endpoint": first.control})
    wait_written(second, 5)
    assert "was resumed after a gap of" in second.gvctl("status").stdout
    paths = [tmp_path / "long.h5", second.ask("record", stop=True)["record"]["path"]]
    frames = np.concatenate([table(path, DETECTOR)["data"] for path in paths])
    with gpuvision.open_recording(paths[0]) as test:
        assert np.array_equal(test.frames, frames)
        keys = list(zip(test.gauges["run"], test.gauges["seq"], strict=True))
        assert keys == sorted(set(keys)) and test.table("reference").rows == 1
        assert DAEMON_DOWN in test.gaps["cause"][:] and "resume" in [event["type"] for event in test.events]


FOLLOWER = """
import sys, gpuvision
for message in gpuvision.Client(sys.argv[1]).subscribe("frame"):
    print(message["run"], flush=True)
"""


def test_subscribers_find_a_rig_that_lost_power(start_daemon, tmp_path, keys, monkeypatch):  # noqa: F811
    monkeypatch.setenv("GPUVISION_SERVER_KEY", keys["daemon"]["public"])
    monkeypatch.setenv("GPUVISION_KEY_FILE", keys["friend"]["file"])
    control = f"tcp://{RIG}:5555"
    settings = {"control.endpoint": control, "pipeline": [], **guarded(keys)}
    with contextlib.ExitStack() as stack:

        def new_host():
            host = Host()
            stack.callback(host.process.communicate)
            return host

        def power_on(port):
            rig = new_host()
            link = ["ip", "link", "add", "name", "lab", "type", "veth", "peer", "name", "lab", "netns"]
            if not (rig.ready and desk.ready) or rig.run(*link, desk.process.pid, check=False).returncode:
                pytest.skip("cannot make and link network namespaces here")
            for host, address in ((rig, RIG), (desk, DESK)):
                host.run("ip", "address", "add", f"{address}/24", "dev", "lab")
                host.run("ip", "link", "set", "dev", "lab", "up")
            return start_daemon({**settings, "publish.endpoint": f"tcp://{RIG}:{port}"}, prefix=rig.prefix)

        def follow(name, *command):
            output = stack.enter_context((tmp_path / name).open("w"))
            process = subprocess.Popen(
                [*desk.prefix, *command], stdout=output, cwd=ROOT / "client" / "python"
            )
            stack.enter_context(process)
            stack.callback(process.kill)
            return process

        def runs_seen():
            return len(set((tmp_path / "python").read_text().split()))

        desk = new_host()
        daemon = power_on(5556)
        follow("python", sys.executable, "-c", FOLLOWER, control)
        watch = follow("gvctl", BUILD / "gvctl", "--control", control, "watch", "frame")
        wait_for(lambda: runs_seen() == 1 and (tmp_path / "gvctl").read_text())
        for boots, port in ((2, 5556), (3, 5558)):
            desk.run("ip", "link", "delete", "lab")
            daemon.process.kill()
            daemon.process.wait()
            assert watch.wait(DEADLINE) == 1
            daemon = power_on(port)
            wait_for(lambda boots=boots: runs_seen() == boots, "the subscriber to return")
