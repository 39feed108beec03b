"""What two cameras saw at one moment."""

from typing import NamedTuple

from numpy.typing import ArrayLike


class Pair(NamedTuple):
    """Camera 0's image and camera 1's. A daemon's client takes it wherever it takes an image."""

    image: ArrayLike
    image_1: ArrayLike


def arrays_of(frame: ArrayLike | Pair) -> dict[str, ArrayLike]:
    """The arrays of a message that carries this image or pair."""
    return frame._asdict() if isinstance(frame, Pair) else {"image": frame}
