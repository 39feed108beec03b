"""Feeds a load cell's readings to the daemon at 200 Hz. Usage: force_feed.py [SECONDS]"""

import math
import sys
import time

import gpuvision


def read_force() -> float:
    """Stands in for your load cell: 5 kN, with a sine of 2 kN at 1 Hz."""
    return 5 + 2 * math.sin(2 * math.pi * time.time())


end = time.monotonic() + (float(sys.argv[1]) if len(sys.argv) > 1 else math.inf)

with gpuvision.Client() as client:
    channels = client.get("load.channels")
    if not any(channel["name"] == "force" for channel in channels):
        client.set({"load.channels": [*channels, {"name": "force", "unit": "kN"}]})
    while time.monotonic() < end:
        # Stamp a sample when it is read. On another machine, keep the two clocks in step (PTP or NTP).
        client.samples({"force": read_force()}, time_ns=time.time_ns())
        time.sleep(0.005)
