"""How many 47,000-point fields a Python subscriber can take, from a publisher that is never the limit."""

import multiprocessing
import tempfile
import time

import numpy as np
import rig
import zmq
from timing import Bench

bench = Bench()
NAME = "live/python/47000-points"
COUNT = 500 if bench.quick else 5000
SHAPE = (197, 237)
FLOATS = ("u", "v", "zncc", "uncertainty", "exx", "eyy", "exy", "e1", "e2")


def publish(endpoint):
    arrays = {name: np.ones(SHAPE, np.float32) for name in FLOATS} | {"status": np.zeros(SHAPE, np.uint8)}
    with zmq.Context() as context, context.socket(zmq.XPUB) as socket:
        socket.xpub_nodrop, socket.sndhwm = True, 8
        socket.bind(endpoint)
        socket.recv()
        for seq in range(COUNT + 1):
            parts = rig.gpuvision.wire.encode({"version": 1, "run": "bench", "seq": seq}, arrays)
            socket.send_multipart([b"field", *parts], copy=False)


def measure(name):
    with tempfile.TemporaryDirectory() as folder:
        endpoint = f"ipc://{folder}/fields"
        publisher = multiprocessing.Process(target=publish, args=(endpoint,), daemon=True)
        publisher.start()
        socket = rig.system.open_socket(zmq.SUB, endpoint, rcvhwm=rig.gpuvision.client.SHORT_QUEUE)
        socket.subscribe("field")
        with rig.gpuvision.Subscription(socket, timeout=60) as fields:
            next(fields)
            started = time.perf_counter()
            total = sum(next(fields)["exx"].max() for _ in range(COUNT))
            seconds = time.perf_counter() - started
        publisher.join()
    rig.require(total == COUNT and not fields.missed, "fields were lost or damaged")
    size = np.prod(SHAPE).item() * (4 * len(FLOATS) + 1)
    bench.report(name, COUNT / seconds, "fields/s", floor=500, bound="ipc-stream", work=size)


if __name__ == "__main__":
    rig.run_rows(bench, [(NAME, measure)])
