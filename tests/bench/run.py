"""Runs every tests/bench/bench_* program and prints one table: ours, best peer, limit and targets."""

import argparse
import json
import os
import platform
import re
import shutil
import subprocess
import sys
import time
from pathlib import Path

import results

HERE = Path(__file__).resolve().parent


def gpu_name():
    if not shutil.which("nvidia-smi"):
        return None
    query = ["nvidia-smi", "--id=0", "--query-gpu=name,driver_version", "--format=csv,noheader"]
    answer = subprocess.run(query, capture_output=True, text=True)
    return answer.stdout.strip() if answer.returncode == 0 else None


def describe_machine():
    model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    return {
        "cpu": model[1] if model else platform.machine(),
        "cores": len(os.sched_getaffinity(0)),
        "gpu": gpu_name(),
        "load": round(os.getloadavg()[0], 2),
    }


def find_programs(build):
    commands = {path.name: [str(path)] for path in (build / "tests" / "bench").glob("bench_*")}
    commands |= {path.name: [sys.executable, str(path)] for path in HERE.glob("bench_*.py")}
    return dict(sorted(commands.items()))


def run_program(name, command, backend, options):
    """The rows that it printed, also if it then failed or ran out of time."""
    command = [*command, "--backend", backend, *(["--quick"] if options.quick else []), *options.prefixes]
    started = time.monotonic()
    # timeout(1) ends the whole process group, so a benchmark's daemons go with it.
    finished = subprocess.run(
        ["timeout", "--kill-after=5", str(options.timeout), *command],
        env=dict(os.environ, GPUVISION_BUILD=str(options.build.resolve())),
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        text=True,
    )
    rows = [json.loads(line) for line in finished.stdout.splitlines() if re.fullmatch(r'\{".*\}', line)]
    if finished.returncode:
        reason = "ran out of time" if finished.returncode == 124 else f"exit status {finished.returncode}"
        rows.append({"name": name, "backend": backend, "wrong": reason})
    print(f"{name} on {backend}: {len(rows)} rows, {time.monotonic() - started:.1f} s", file=sys.stderr)
    return rows


def parse_options():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("prefixes", nargs="*", help="only the rows whose names start with one of these")
    parser.add_argument("--build", type=Path, default=HERE.parents[1] / "build")
    parser.add_argument("--backend", action="append", choices=["cuda", "cpu"], help="default: the best")
    parser.add_argument("--quick", action="store_true", help="fewer rows, timed for less long")
    parser.add_argument("--json", type=Path, help="default: BUILD/bench.json")
    parser.add_argument("--timeout", type=int, help="seconds for one program")
    options = parser.parse_args()
    options.timeout = options.timeout or (120 if options.quick else 1800)
    options.json = options.json or options.build / "bench.json"
    return options


def main():
    options = parse_options()
    machine = describe_machine()
    rows, joined = [], []
    for backend in options.backend or ["cuda" if machine["gpu"] else "cpu"]:
        for name, command in find_programs(options.build).items():
            rows += run_program(name, command, backend, options)
            joined = results.join(rows)
            # Written after each program, so that a run that is cut short keeps what it measured.
            document = {"version": 1, "machine": machine, "quick": options.quick, "results": joined}
            options.json.write_text(json.dumps(document, indent=1) + "\n")
    print(", ".join(f"{key}: {value}" for key, value in machine.items() if value is not None))
    print(results.table(joined))
    print(f"Wrote {options.json}")
    return 1 if any("wrong" in result for result in joined) else 0


if __name__ == "__main__":
    sys.exit(main())
