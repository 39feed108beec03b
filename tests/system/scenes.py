"""Small images with known motion, and a way to push them to a stream source."""

import json

import numpy as np
import zmq
from harness import describe_arrays, open_socket
from PIL import Image

GAUGES = [{"name": "axial", "from": [40, 80], "to": [150, 80]}]


def speckle(shift=(0.0, 0.0), size=(160, 192), seed=1):
    """Band-limited noise, moved exactly by a phase ramp."""
    fy, fx = np.fft.fftfreq(size[0])[:, None], np.fft.fftfreq(size[1])
    spectrum = np.fft.fft2(np.random.default_rng(seed).normal(size=size)) * np.exp(-45 * (fx**2 + fy**2))
    image = np.fft.ifft2(spectrum * np.exp(-2j * np.pi * (fx * shift[0] + fy * shift[1]))).real
    return np.clip(np.rint(128 + 40 * image / image.std()), 0, 255).astype(np.uint8)


def save_images(folder, images):
    """`images` maps file names to arrays."""
    folder.mkdir(exist_ok=True)
    for name, image in images.items():
        Image.fromarray(image).save(folder / name)
    return folder


def median_shift(field):
    ok = field.arrays["status"] == 0
    assert ok.sum() >= 20, "too few points were measured"
    return float(np.median(field.arrays["u"][ok])), float(np.median(field.arrays["v"][ok]))


def sobel_magnitude(image):
    padded = np.pad(image.astype(np.int64), 1, mode="edge")
    along_x, along_y = padded[:, 2:] - padded[:, :-2], padded[2:] - padded[:-2]
    gx = along_x[:-2] + 2 * along_x[1:-1] + along_x[2:]
    gy = along_y[:, :-2] + 2 * along_y[:, 1:-1] + along_y[:, 2:]
    return np.minimum((abs(gx) + abs(gy)) // 2, np.iinfo(image.dtype).max).astype(image.dtype)


def push(daemon, *images):
    """Returns once the daemon has accounted for them all."""
    status = daemon.status()
    with open_socket(zmq.PUSH, status["source"]["endpoint"]) as socket:
        for image in images:
            header = json.dumps({"version": 1, "arrays": describe_arrays({"image": image})})
            socket.send_multipart([b"frame", header.encode(), image.tobytes()])
        wanted = status["frames"]["acquired"] + len(images)
        return daemon.wait_status(lambda now: now["frames"]["processed"] + now["frames"]["dropped"] >= wanted)


def assert_counters_balance(daemon):
    daemon.ask("stop")
    frames = daemon.status()["frames"]
    assert frames["acquired"] == frames["processed"] + frames["dropped"]
    assert frames["dropped"] == sum(frames["dropped_by"].values())
    return frames
