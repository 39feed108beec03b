"""Pictures of known scenes through a known rig, traced ray by ray."""

import json

import numpy as np
from PIL import Image
from scipy import ndimage
from scipy.spatial.transform import Rotation


def turn(*degrees):
    return Rotation.from_rotvec(degrees, degrees=True).as_matrix()


def make_rig(size=(400, 320), focal=1500.0, skew=0.0):
    """Two unlike cameras, 24 degrees apart, that look at (0, 0, 300)."""
    width, height = size
    rotation, target = turn(0.6, 24, -1.0), np.array([0, 0, 300.0])
    lenses = [(1, 6, -4, [-0.2, 0, 0, 0, 0]), (1.02, -9, 5, [-0.1, 0, 0, 0, 0])]
    cameras = [
        {
            "camera_matrix": [
                [focal * k, skew, width / 2 + dx],
                [0, focal * k * 1.001, height / 2 + dy],
                [0, 0, 1],
            ],
            "distortion": distortion,
            "size": [width, height],
        }
        for k, dx, dy, distortion in lenses
    ]
    return {
        "cameras": cameras,
        "rotation": rotation.tolist(),
        "translation": (target - rotation @ target).tolist(),
    }


def rays(rig, camera, x, y):
    """The camera's centre and its rays through these pixels, in camera 0's frame. The lens has k1 alone."""
    own = rig["cameras"][camera]
    seen = np.stack([x, y, np.ones_like(x)], -1) @ np.linalg.inv(own["camera_matrix"]).T
    ideal = seen.copy()
    for _ in range(6):
        squares = ideal[..., :1] ** 2 + ideal[..., 1:2] ** 2
        ideal[..., :2] = seen[..., :2] / (1 + own["distortion"][0] * squares)
    if camera == 0:
        return np.zeros(3), ideal
    rotation = np.array(rig["rotation"])
    return -rotation.T @ rig["translation"], ideal @ rotation


def all_rays(rig):
    width, height = rig["cameras"][0]["size"]
    return [
        rays(rig, camera, *np.meshgrid(np.arange(float(width)), np.arange(float(height))))
        for camera in (0, 1)
    ]


def to_bytes(values, noise, seed):
    return (
        np.clip(values + np.random.default_rng(seed).normal(0, noise, values.shape), 0, 255)
        .round()
        .astype("u1")
    )


class Tube:
    """A speckled cylinder along y, nearest at z = 300. It swells and lengthens, then moves rigidly."""

    RADIUS = 90.0
    AXIS = np.array([0, 0, 300 + RADIUS])
    SPECKLE = ndimage.gaussian_filter(np.random.default_rng(1).normal(size=(700, 700)), 1.6)

    def __init__(self, hoop=0.0, axial=0.0, degrees=(0, 0, 0), shift=(0, 0, 0)):
        self.stretch = np.array([1 + hoop, 1 + axial, 1 + hoop])
        self.rotation, self.shift = turn(*degrees), np.array(shift)

    def moved(self, points):
        return ((points - self.AXIS) * self.stretch) @ self.rotation.T + self.AXIS + self.shift

    def hit(self, centre, directions):
        """Where the material that each ray meets lay in the reference."""
        start = (centre - self.AXIS - self.shift) @ self.rotation / self.stretch
        along = directions @ self.rotation / self.stretch
        a, b = (along[..., ::2] ** 2).sum(-1), along[..., ::2] @ start[::2]
        reach = (-b - np.sqrt(b * b - a * (start[::2] @ start[::2] - self.RADIUS**2))) / a
        return start + reach[..., None] * along + self.AXIS

    def pair(self, rig, noise=0.0, seed=0):
        images = []
        for camera, (centre, directions) in enumerate(all_rays(rig)):
            x, y, z = np.moveaxis(self.hit(centre, directions) - self.AXIS, -1, 0)
            places = [350 + 5 * y, 350 + 5 * self.RADIUS * np.arctan2(x, -z)]
            grey = ndimage.map_coordinates(self.SPECKLE, places, mode="mirror") / self.SPECKLE.std()
            images.append(to_bytes(128 + 35 * grey, noise, (seed, camera)))
        return tuple(images)


def flat_pairs(rig, poses, whiteness):
    """A plane in each pose, (rotation vector in degrees, shift). `whiteness(x, y)` runs from -1 to 1."""
    traced = all_rays(rig)
    for number, (degrees, shift) in enumerate(poses):
        images = []
        for camera, (centre, directions) in enumerate(traced):
            start, along = (centre - np.add(shift, (0, 0, 300))) @ turn(*degrees), directions @ turn(*degrees)
            white = whiteness(*(start[k] - start[2] * along[..., k] / along[..., 2] for k in (0, 1)))
            light = np.linspace(0.8, 1, white.shape[1])
            images.append(to_bytes(light * (125 + 100 * white), 1, (number, camera)))
        yield images


def dot_grid(x, y):
    i, j = x.round(), y.round()
    radius = np.hypot(x - i, y - j)
    ring = ((i == -2) & (abs(j) == 1)) | ((i == 2) & (j == 1))
    return np.maximum(np.tanh((radius - 0.25) * 40), np.where(ring, np.tanh((0.1 - radius) * 40), -1))


def chessboard(x, y):
    squares = np.tanh(8 * np.sin(np.pi * x)) * np.tanh(8 * np.sin(np.pi * y))
    return np.where(np.maximum(abs(x), abs(y)) < 4, squares, 1)


def target_pairs(rig, poses, kind, pitch):
    """A dot grid that overfills the view, or a board of 7 x 7 corners."""
    pattern = dot_grid if kind == "dots" else chessboard
    return flat_pairs(rig, poses, lambda x, y: pattern(x / pitch, y / pitch))


def photograph(rig, poses, page, width_mm):
    soft, scale = ndimage.gaussian_filter(page / 127.5 - 1, 2), page.shape[1] / width_mm

    def whiteness(x, y):
        places = [y * scale + page.shape[0] / 2, x * scale + page.shape[1] / 2]
        return ndimage.map_coordinates(soft, places, order=1, mode="nearest")

    return flat_pairs(rig, poses, whiteness)


def save_pairs(folder, pairs, names=("p_{:02}_0.png", "p_{:02}_1.png")):
    for number, pair in enumerate(pairs):
        for image, name in zip(pair, names, strict=False):
            path = folder / name.format(number)
            path.parent.mkdir(parents=True, exist_ok=True)
            Image.fromarray(image).save(path, compress_level=1)
    return folder


def save_rig(path, rig):
    path.write_text(json.dumps(rig))
    return path
