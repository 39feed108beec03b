"""Fixtures that run the real programs, each test in a folder and on endpoints of its own."""

import shutil
import tempfile
from pathlib import Path

import pytest
from fake_camera import camera, start_camera_daemon, two_cameras  # noqa: F401
from harness import DATA, Daemon
from recordings import start_recorder  # noqa: F401


@pytest.fixture(autouse=True)
def state_home(tmp_path_factory, monkeypatch):
    """Where this test's daemons keep their state, so that none resumes another test's."""
    folder = tmp_path_factory.mktemp("state")
    monkeypatch.setenv("XDG_STATE_HOME", str(folder))
    monkeypatch.delenv("STATE_DIRECTORY", raising=False)
    return folder


@pytest.fixture
def runtime():
    """A runtime folder with a short name, since an ipc path holds only 107 bytes."""
    folder = Path(tempfile.mkdtemp(prefix="gv"))
    yield folder
    shutil.rmtree(folder)


@pytest.fixture
def start_daemon(runtime):
    """start_daemon(settings) gives a Daemon that answers. After the test it must end cleanly on SIGTERM.

    With after=DAEMON, which has ended, the new one has that one's folder and endpoints.
    """
    daemons = []

    def start(settings=None, *, wait=True, after=None, **options):
        folder = after.folder if after else runtime / str(len(daemons))
        folder.mkdir(exist_ok=True)
        daemon = Daemon(folder, settings or {}, **options)
        daemons.append(daemon)
        if wait:
            daemon.wait_ready()
        return daemon

    yield start
    endings = [(daemon.close(), daemon) for daemon in daemons]
    for clean, daemon in endings:
        assert clean, f"exit status {daemon.process.returncode} after:\n{daemon.log()[-2000:]}"


@pytest.fixture
def shared_data():
    if not DATA.is_dir():
        pytest.skip("the public test images are absent; GPUVISION_DATA names their folder")
    return DATA
