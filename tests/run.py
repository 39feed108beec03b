"""Runs the C test programs and the pytest files side by side, and prints one count for them all."""

import argparse
import contextlib
import os
import platform
import re
import shlex
import signal
import subprocess
import sys
import tempfile
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor, as_completed
from dataclasses import dataclass
from pathlib import Path
from xml.etree import ElementTree

ROOT = Path(__file__).resolve().parent.parent
PYTEST_FOUND_NOTHING = 5
NO_GPU = "no usable GPU"  # the one reason for which a test may skip in CI
# Folders of C tests that a sanitizer leaves out: long numerical runs that add no new paths for it.
NOT_SANITIZED = {"asan": {"accuracy"}, "tsan": {"accuracy"}}


@dataclass
class Job:
    path: Path
    build: Path
    sanitizer: str = ""

    @property
    def is_python(self):
        return self.path.suffix == ".py"

    @property
    def name(self):
        return f"{self.path.parent.name}/{self.path.name}" + (
            f" [{self.sanitizer}]" if self.sanitizer else ""
        )


def find_jobs(build, sanitizer=""):
    scripts = sorted(ROOT.glob("tests/*/test_*.py"))
    programs = sorted(build.glob("tests/*/test_*"))
    if (ROOT / "Makefile").exists():  # a checkout may hold programs whose source has since gone
        programs = [p for p in programs if any((ROOT / "tests" / p.parent.name).glob(p.name + ".c*"))]
    if sanitizer:
        scripts = [s for s in scripts if "mark.sanitize" in s.read_text()]
        programs = [p for p in programs if p.parent.name not in NOT_SANITIZED[sanitizer]]
    return [Job(path, build, sanitizer) for path in scripts + programs]


def command_of(job, scratch, wrapper):
    if job.is_python:
        command = [sys.executable, "-m", "pytest", "-q", "--tb=short", f"--junitxml={scratch}/junit.xml"]
        command += ["-m", "sanitize"] if job.sanitizer else []
        command += [f"--basetemp={scratch}/t", str(job.path)]
    else:
        command = [*wrapper, str(job.path), "--tap"]
    # gcc's sanitizers cannot place their shadow memory under the address randomisation of recent kernels.
    return ["setarch", platform.machine(), "-R", *command] if job.sanitizer else command


def environment_of(job, scratch):
    environment = dict(os.environ, GPUVISION_BUILD=str(job.build))
    if job.sanitizer:
        # Reports go to files, so that one from a daemon fails its test whatever the test looks at.
        common = f"log_path={scratch}/report:allocator_may_return_null=1"
        environment.update(
            GPUVISION_SANITIZER=job.sanitizer,
            ASAN_OPTIONS=common,
            LSAN_OPTIONS=f"suppressions={ROOT}/tests/lsan.supp:print_suppressions=0",
            UBSAN_OPTIONS=f"{common}:print_stacktrace=1",
            TSAN_OPTIONS=f"{common}:suppressions={ROOT}/tests/tsan.supp",
            G_SLICE="always-malloc",
        )
    return environment


def execute(command, environment, log, timeout):
    """Returns the exit status. Nothing that the command started outlives it."""
    with log.open("w") as output:
        child = subprocess.Popen(
            command,
            cwd=ROOT,
            env=environment,
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            start_new_session=True,
        )
        try:
            return child.wait(timeout)
        except subprocess.TimeoutExpired:
            output.write(f"\nStopped after {timeout} s.\n")
            return 1
        finally:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(child.pid, signal.SIGKILL)
            child.wait()


def count_tap(output):
    skips = re.findall(r"^ok \d+ .*# SKIP ?(.*)", output, re.M)
    passed = len(re.findall(r"^ok \d+", output, re.M)) - len(skips)
    return Counter(passed=passed, failed=len(re.findall(r"^not ok", output, re.M)), skipped=len(skips)), skips


def count_junit(path):
    counts, skips = Counter(), []
    for case in ElementTree.parse(path).iter("testcase") if path.exists() else []:
        skip = case.find("skipped")
        if case.find("failure") is not None or case.find("error") is not None:
            counts["failed"] += 1
        elif skip is not None:
            counts["skipped"] += 1
            skips.append(skip.get("message", ""))
        else:
            counts["passed"] += 1
    return counts, skips


def summary(counts):
    text = f"{counts['passed']} passed, {counts['failed']} failed"
    return text + (f", {counts['skipped']} skipped" if counts["skipped"] else "")


def run_job(job, options):
    started = time.monotonic()
    with tempfile.TemporaryDirectory(prefix="gv", ignore_cleanup_errors=True) as folder:
        scratch = Path(folder)
        command = command_of(job, scratch, shlex.split(options.wrap))
        status = execute(command, environment_of(job, scratch), scratch / "log", options.timeout)
        output = (scratch / "log").read_text(errors="replace")
        counts, skips = count_junit(scratch / "junit.xml") if job.is_python else count_tap(output)
        reports = [path.read_text(errors="replace") for path in scratch.glob("report.*")]
    unexcused = sum(NO_GPU not in reason for reason in skips) if options.strict else 0
    counts.update(failed=unexcused, skipped=-unexcused)
    reports = [report for report in reports if re.search("SUMMARY|runtime error", report)]
    if reports or not counts.total() or status not in ((0, PYTEST_FOUND_NOTHING) if job.is_python else (0,)):
        counts["failed"] = max(counts["failed"], 1)
    lines = [f"{'FAIL' if counts['failed'] else 'ok':5}{job.name} ({summary(counts)}; "]
    lines[0] += f"{time.monotonic() - started:.1f} s)"
    lines += [f"     skipped: {reason}" for reason in sorted(set(skips))]
    if counts["failed"]:
        lines += [output[-6000:], f"exit status {status}", *(report[:6000] for report in reports[:3])]
    return counts, "\n".join(lines)


def parse_options():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("words", nargs="*", help="run only files whose folder/name holds one of these")
    parser.add_argument("--build", type=Path, default=ROOT / "build")
    parser.add_argument("--sanitizer", action="append", default=[], choices=sorted(NOT_SANITIZED))
    parser.add_argument("--jobs", type=int, default=min(os.cpu_count(), 6))
    parser.add_argument("--timeout", type=int, default=900, help="seconds for one file")
    parser.add_argument("--wrap", default="", help="a command to run the C tests under")
    strict = "a test that skips for anything but a missing GPU fails (the default where CI is set)"
    parser.add_argument("--strict", action="store_true", default=bool(os.environ.get("CI")), help=strict)
    return parser.parse_args()


def main():
    options = parse_options()
    build = options.build.resolve()
    jobs = find_jobs(build) + [job for name in options.sanitizer for job in find_jobs(build / name, name)]
    jobs = [job for job in jobs if not options.words or any(word in job.name for word in options.words)]
    if not jobs:
        sys.exit("No test matches.")
    total, failed = Counter(), []
    with ThreadPoolExecutor(options.jobs) as pool:
        running = {pool.submit(run_job, job, options): job for job in jobs}
        try:
            for future in as_completed(running):
                counts, text = future.result()
                print(text, flush=True)
                total += counts
                failed += [running[future].name] if counts["failed"] else []
        finally:
            pool.shutdown(cancel_futures=True)
    if failed:
        print("Failed:", ", ".join(failed))
    print(summary(total))
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
