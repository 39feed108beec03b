"""The daemon's commands as methods."""

import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import zmq
from numpy.typing import ArrayLike

from . import wire
from .closing import Closing
from .control import Control
from .errors import Refused, Timeout
from .feeder import Feeder
from .lifeline import Lifeline, Outlet
from .pair import Pair, arrays_of
from .subscription import Subscription
from .target import Socket, Target, is_local
from .wire import Array, Message

Reply = dict[str, Any]

# The daemon's second socket carries these three, with a deep queue.
SMALL_TOPICS = ("gauges", "event", "status")
TOPICS = ("frame", "sobel", "field", "matches", "channels", "probes", *SMALL_TOPICS)
SHORT_QUEUE, DEEP_QUEUE = 32, 50_000


class Client(Closing):
    """A connection to one daemon. It learns the other endpoints from the daemon itself.

    With no `control_endpoint` it finds the daemon on this machine, or the one called `name`, as gvctl does.
    `server_key` is the public key of a daemon that encrypts, and `key_file` a file from `gvctl keygen`.
    Time-outs are in seconds. A refusal raises `Refused`, and silence `Timeout`.
    """

    def __init__(
        self,
        control_endpoint: str | None = None,
        *,
        name: str | None = None,
        timeout: float | None = 30.0,
        connect_timeout: float = 2.0,
        server_key: str | None = None,
        key_file: str | Path | None = None,
    ) -> None:
        self.timeout = timeout
        self._target = Target(control_endpoint, name, server_key, key_file)
        self._control = Control(self._target, min(connect_timeout, timeout or connect_timeout))

    def close(self) -> None:
        """Subscriptions are closed apart."""
        self._control.close()

    def request(
        self, cmd: str, arrays: Mapping[str, ArrayLike] | None = None, /, **arguments: Any
    ) -> Message:
        """Sends any command that `describe` lists. Arguments that are None are left out."""
        header = {"cmd": cmd} | {key: value for key, value in arguments.items() if value is not None}
        return self._control.exchange(wire.encode(header, arrays or {}), self.timeout)

    def status(self) -> Reply:
        return self.request("status").header

    def describe(self) -> Reply:
        """The tables of settings and commands."""
        return self.request("describe").header

    def start(self, count: int | None = None) -> Reply:
        """Starts a run, which stops by itself after `count` frames."""
        return self.request("start", count=count).header

    def stop(self) -> Reply:
        return self.request("stop").header

    def memory(self, mode: str) -> Reply:
        return self.request("memory", mode=mode).header

    def get(self, key: str | None = None) -> Any:
        """All settings as nested dictionaries, or the value at a dotted key."""
        value = self.request("get")["settings"]
        for part in key.split(".") if key else ():
            if not isinstance(value, dict) or part not in value:
                raise KeyError(key)
            value = value[part]
        return value

    def set(self, settings: Mapping[str, Any]) -> Reply:
        """Changes all of these settings or none. Keys are dotted or nested."""
        return self.request("set", settings=dict(settings)).header

    def reference(self, image: ArrayLike | Pair | None = None) -> Reply:
        """Makes this image the reference, or else the next frame."""
        return self.request("reference", None if image is None else arrays_of(image)).header

    def mask(self, image: ArrayLike | None) -> Reply:
        """Correlates only where the image, of any type, is not zero. None goes back to correlation.mask."""
        arrays = None if image is None else {"image": (np.asarray(image) != 0).astype(np.uint8)}
        return self.request("mask", arrays).header

    def tare(self, name: str | None = None) -> Reply:
        """Zeroes one gauge, or all."""
        return self.request("tare", name=name).header

    def snap(
        self, crop: Sequence[int] | None = None, *, slot: int | None = None, wait: float | None = None
    ) -> Array:
        """One frame, running or stopped. `crop` is (x, y, width, height); `wait` is seconds for a frame."""
        return self.request("snap", crop=crop, slot=slot, timeout=wait).arrays["image"]

    def snap_pair(self, crop: Sequence[int] | None = None, *, wait: float | None = None) -> Pair:
        """The same from two cameras."""
        arrays = self.request("snap", crop=crop, timeout=wait).arrays
        if "image_1" not in arrays:
            raise Refused("the daemon's frames are one camera's")
        return Pair(arrays["image"], arrays["image_1"])

    def burst(self, n: int, crop: Sequence[int] | None = None, *, wait: float | None = None) -> Array:
        """`n` consecutive frames as [n, height, width]. The daemon crops to (x, y, width, height)."""
        return self.request("burst", count=n, crop=crop, timeout=wait).arrays["images"]

    def check(self, frames: int | None = None) -> Reply:
        """Judges focus, speckle and the noise floor on a few still frames."""
        return dict(self.request("check", frames=frames)["check"])

    def calibrate(
        self,
        action: str,
        *,
        target: str | None = None,
        pitch: float | None = None,
        grid: Sequence[int] | None = None,
    ) -> Reply:
        """One step of a calibration: "begin" with the target's description, "look" for each pose, "fit"."""
        return self.request("calibrate", action=action, target=target, pitch=pitch, grid=grid).header

    def record(self, name: str, **options: Any) -> Reply:
        """Begins <record.directory>/<name>.h5. Options are record.* settings for this recording alone."""
        return self.request("record", name=name, options=options or None).header

    def trigger_recording(self) -> Reply:
        return self.request("record", trigger=True).header

    def stop_recording(self) -> Reply:
        return self.request("record", stop=True).header

    def camera(
        self,
        action: str,
        name: str | None = None,
        value: str | float | bool | None = None,
        *,
        camera: int | None = None,
    ) -> Reply:
        """The action is "list", "features", or "get", "set" or "execute" on the GenICam feature `name`."""
        return self.request("camera", action=action, name=name, value=value, camera=camera).header

    def trigger(self) -> Reply:
        """Takes one frame with a camera whose trigger is `software`."""
        return self.request("trigger").header

    def samples(self, values: Mapping[str, float], time_ns: int | None = None) -> Reply:
        """Feeds one sample to channels of `load.channels`. Without a time it has that of its arrival."""
        stamp = {} if time_ns is None else {"time_ns": str(int(time_ns))}
        return self.request("samples", samples=[{"values": dict(values), **stamp}]).header

    def subscribe(self, *topics: str, timeout: float | None = None) -> Subscription:
        """Messages of these topics, from the moment that this call returns. `timeout` is for each message."""
        if not topics or any(topic not in TOPICS for topic in topics):
            raise ValueError(f"subscribe to one or more of {', '.join(TOPICS)}; not {topics}")
        small = all(topic in SMALL_TOPICS for topic in topics)
        which = "gauges_" if small else ""
        distinct = dict.fromkeys(topics)

        def locate(status: Reply) -> Outlet:
            publish = status["publish"]
            return publish[f"{which}endpoint"], publish["server_key"] if publish[
                f"{which}encrypted"
            ] else None

        def open_socket(outlet: Outlet) -> Socket:
            socket = self._connect(zmq.SUB, *outlet, DEEP_QUEUE if small else SHORT_QUEUE)
            for topic in distinct:
                socket.subscribe(topic)
            return socket

        status = self.status()
        outlet = locate(status)
        socket = open_socket(outlet)
        remote = outlet[0].startswith("tcp://")
        subscription = Subscription(
            socket, timeout, Lifeline(self._target, outlet, locate, open_socket) if remote else None
        )
        expected = status["publish"]["subscriptions"] + len(distinct)
        self._wait_for(
            lambda now: now["publish"]["subscriptions"] >= expected, f"could not subscribe at {outlet[0]}"
        )
        return subscription

    def feed(self, images: Iterable[ArrayLike | Pair], topic: str = "field") -> Iterator[Message]:
        """Sends images to a `stream` source, and yields the message of `topic` for each, in order.

        Images are read only a few ahead of the results. A daemon with no reference takes the first image.
        """
        status = self._prepare_stream(topic)
        endpoint = status["source"]["endpoint"]
        key = None if is_local(endpoint) else self._target.server_key
        with (
            self._connect(zmq.PUSH, endpoint, key, SHORT_QUEUE) as socket,
            self.subscribe(topic, "event") as results,
        ):
            feeder = Feeder(socket, results, self.status, self.timeout)
            yield from feeder.run(images, topic)

    def process(self, images: Iterable[ArrayLike | Pair], topic: str = "field") -> dict[str, Array]:
        """Feeds a stack and returns each array of the results with a first axis over its images.

        One image, [height, width] or [height, width, 3], or one Pair, gives the results without that axis.
        """
        if isinstance(images, Pair) or (isinstance(images, np.ndarray) and images.shape[2:] in ((), (3,))):
            return list(self.feed([images], topic))[0].arrays
        results = [message.arrays for message in self.feed(images, topic)]
        return {name: np.stack([arrays[name] for arrays in results]) for name in (results or [{}])[0]}

    def _connect(self, kind: int, endpoint: str, server_key: str | None, queue: int) -> Socket:
        reachable = self._target.reach(endpoint)
        socket = self._target.socket(kind, reachable, server_key)
        socket.rcvhwm = socket.sndhwm = queue
        socket.connect(reachable)
        return socket

    def _wait_for(self, condition: Callable[[Reply], bool], what: str) -> Reply:
        started = time.monotonic()
        while not condition(status := self.status()):
            if self.timeout is not None and time.monotonic() - started > self.timeout:
                raise Timeout(f"{what} within {self.timeout:g} s")
            time.sleep(0.002)
        return status

    def _prepare_stream(self, topic: str) -> Reply:
        status = self.status()
        stage = {"field": "correlation", "matches": "match"}.get(topic, topic)
        if status["source"]["type"] != "stream" or "upstream" in status["source"]:
            raise Refused("images can be fed only with source.type=stream, and no source.upstream")
        if topic != "frame" and stage not in status["pipeline"]:
            raise Refused(f"no {topic} results would come: pipeline has no {stage}")
        if topic == "gauges" and not self.get("gauges"):
            raise Refused("no gauges results would come: gauges lists none")
        if status["state"] == "stopped":
            self.start()
        return self._wait_for(lambda now: "endpoint" in now["source"], "the stream source did not listen")
