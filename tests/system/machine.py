"""A minimal system of the host's own release, with a real systemd as PID 1, in namespaces of its own."""

import hashlib
import os
import platform
import shutil
import signal
import subprocess
from pathlib import Path

from harness import BUILD, DEADLINE, wait_for

NAMESPACES = ["--mount", "--pid", "--net", "--uts", "--ipc", "--cgroup"]


def output_of(*command):
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout.strip()


def own_cgroup():
    """The folder of this process in the version 2 hierarchy, or None."""
    mounts = [line.split() for line in Path("/proc/mounts").read_text().splitlines()]
    places = [mount[1] for mount in mounts if mount[2] == "cgroup2"]
    groups = [
        line[3:] for line in Path("/proc/self/cgroup").read_text().splitlines() if line.startswith("0::")
    ]
    return Path(places[0] + groups[0]) if places and groups else None


def obstacle():
    """Why no machine can be booted here, or None."""
    if os.geteuid() != 0 or not shutil.which("debootstrap"):
        return "booting systemd needs root and debootstrap"
    if subprocess.run(["unshare", "--fork", *NAMESPACES, "true"], capture_output=True).returncode:
        return "booting systemd needs the right to make namespaces"
    if not own_cgroup() or not os.access(own_cgroup(), os.W_OK):
        return "booting systemd needs a writable cgroup2 hierarchy"
    return None


def bootstrap(packages):
    """A root folder with these packages, kept in the build folder for the next run."""
    include = ",".join(sorted({"systemd", "dbus", *packages}))
    root = BUILD / "roots" / hashlib.sha256(include.encode()).hexdigest()[:12]
    if not (root / ".ready").exists():
        shutil.rmtree(root.parent, ignore_errors=True)
        release = platform.freedesktop_os_release()["VERSION_CODENAME"]
        query = [
            "apt-get",
            "indextargets",
            "--format",
            "$(REPO_URI)",
            f"Codename: {release}",
            "Component: main",
        ]
        mirror = output_of(*query, f"Origin: {platform.freedesktop_os_release()['ID'].title()}").split()[0]
        components = "main,universe" if platform.freedesktop_os_release()["ID"] == "ubuntu" else "main"
        options = ["--variant=minbase", f"--components={components}", f"--include={include}"]
        # In a mount namespace, so that nothing stays mounted if it is interrupted.
        command = ["unshare", "--mount", "debootstrap", *options, release, root, mirror]
        made = subprocess.run(command, capture_output=True, text=True)
        assert made.returncode == 0, made.stdout[-2000:] + made.stderr
        (root / ".ready").touch()
    return root


class Machine:
    def __init__(self, root, scratch):
        self.cgroup = own_cgroup() / f"gpuvision-test-{os.getpid()}"
        self.cgroup.mkdir()
        join = ["sh", "-c", 'echo $$ >"$0/cgroup.procs" && exec "$@"', self.cgroup]
        boot = [Path(__file__).with_name("boot-machine"), root, scratch]
        self.parent = subprocess.Popen([*join, "unshare", "--kill-child", *NAMESPACES, *boot])

    def wait_booted(self):
        def init():
            assert self.parent.poll() is None, "the machine did not boot"
            child = subprocess.run(
                ["pgrep", "-P", str(self.parent.pid), "-x", "systemd"], capture_output=True
            )
            return int(child.stdout or 0)

        self.pid = wait_for(init, "systemd")
        wait_for(lambda: self.run("systemctl is-system-running").stdout.strip() in ("running", "degraded"))

    def run(self, script, stdin=None, user="root"):
        enter = [
            "nsenter",
            "--all",
            "--target",
            str(self.pid),
            "env",
            "-i",
            "PATH=/usr/local/bin:/usr/sbin:/usr/bin",
        ]
        login = ["setpriv", f"--reuid={user}", "--regid=nogroup", "--init-groups"] if user != "root" else []
        return subprocess.run(
            [*enter, *login, "sh", "-ec", script],
            stdin=stdin or subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=3 * DEADLINE,
        )

    def must(self, script, **options):
        done = self.run(script, **options)
        assert done.returncode == 0, done.stdout + done.stderr + self.run("journalctl -n 30").stdout
        return done.stdout.strip()

    def receive(self, path, place):
        with open(path, "rb") as file:
            self.must(f"cat >{place}", stdin=file)

    def shut_down(self):
        if self.parent.poll() is None and hasattr(self, "pid"):
            os.kill(self.pid, signal.SIGRTMIN + 3)
        try:
            self.parent.wait(DEADLINE)
        finally:
            self.parent.kill()
            wait_for(
                lambda: "populated 0" in (self.cgroup / "cgroup.events").read_text(), "the machine's end"
            )
            for folder, _, _ in os.walk(self.cgroup, topdown=False):
                os.rmdir(folder)
