"""The Python twin of tests/support/bench.h, whose row fields and command line it shares."""

import argparse
import json
import statistics
import time


class Bench:
    def __init__(self):
        parser = argparse.ArgumentParser()
        parser.add_argument("prefixes", nargs="*")
        parser.add_argument("--backend", choices=["cuda", "cpu"], default="cpu")
        parser.add_argument("--quick", action="store_true")
        options = parser.parse_args()
        self.prefixes, self.backend, self.quick = options.prefixes, options.backend, options.quick
        self.on_gpu = self.backend == "cuda"

    def wanted(self, name):
        return not self.prefixes or any(name.startswith(p) or p.startswith(name) for p in self.prefixes)

    def time(self, step):
        """The median seconds of step(call), after one call to warm up."""
        step(0)
        times, end = [], time.perf_counter() + (0.08 if self.quick else 0.4)
        while len(times) < 3 or time.perf_counter() < end:
            before = time.perf_counter()
            step(len(times) + 1)
            times.append(time.perf_counter() - before)
        return statistics.median(times)

    def report(self, name, value, unit, **optional):
        self._print(name, value=float(value), unit=unit, **{k: v for k, v in optional.items() if v})

    def wrong(self, name, message):
        self._print(name, wrong=message)

    def skip(self, name, reason):
        """Says why a row or a peer is missing, which is no failure."""
        self._print(name, skipped=reason)

    def _print(self, name, **fields):
        print(json.dumps({"name": name, "backend": self.backend, **fields}), flush=True)
