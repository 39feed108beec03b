"""Small speckle images for the tests of sources, made without the simulator."""

import numpy as np


def speckle(shift=0.0, shape=(96, 112), top=255):
    """Band-limited noise from 0 to `top`, moved right by exactly `shift` pixels."""
    fy, fx = np.meshgrid(*(np.fft.fftfreq(side) for side in shape), indexing="ij")
    spectrum = np.fft.fft2(np.random.default_rng(5).normal(size=shape)) * np.exp(-40 * (fx**2 + fy**2))
    image = np.fft.ifft2(spectrum * np.exp(-2j * np.pi * fx * shift)).real
    levels = np.rint(np.clip(0.5 + image / (6 * image.std()), 0, 1) * top)
    return levels.astype(np.uint8 if top <= 255 else np.uint16)


def median_ok(message, name):
    """The median of one of a field's arrays over its measured points, which must be a good part of them."""
    ok = message.arrays["status"] == 0
    assert ok.mean() > 0.25
    return np.median(message.arrays[name][ok])
