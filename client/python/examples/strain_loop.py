"""Drives an actuator towards a strain, and stops it on a stale or lost gauge.

Usage: strain_loop.py GAUGE STRAIN [MAX_AGE_SECONDS]
"""

import sys
import time

import gpuvision

GAIN, TOLERANCE = 50.0, 1e-4


def set_speed(millimetres_a_second: float) -> None:
    """Stands in for your test frame's controller."""
    print(f"speed {millimetres_a_second:+.4f} mm/s", flush=True)


def drive(gauges: gpuvision.Subscription, name: str, target: float, max_age: float) -> None:
    while True:
        message = gauges.latest(timeout=max_age)
        if name not in message["names"]:
            sys.exit(f"Stopped: there is no gauge called {name}")
        index = message["names"].index(name)
        # A message can be old though it has only just come. This needs the daemon's clock, or one in step.
        if abs(time.time_ns() - message.time_ns) > max_age * 1e9:
            sys.exit("Stopped: the gauge is stale")
        if status := message["status"][index]:
            sys.exit(f"Stopped: the gauge is lost ({gpuvision.STATUS_NAMES[status]})")
        error = target - float(message["strain"][index])
        if abs(error) < TOLERANCE:
            return
        set_speed(GAIN * error)


if len(sys.argv) < 3:
    sys.exit(__doc__)
print("This is no safety device. Set the test frame's own limits on force and travel.", file=sys.stderr)
try:
    with gpuvision.Client() as client, client.subscribe("gauges") as subscription:
        drive(subscription, sys.argv[1], float(sys.argv[2]), float(sys.argv[3]) if len(sys.argv) > 3 else 0.1)
except gpuvision.Timeout as silence:
    sys.exit(f"Stopped: the gauge is stale ({silence})")
finally:
    set_speed(0)
