"""Drive gpuvisiond, receive its results, and read its recordings; or run its stages on arrays here."""

from .client import Client
from .device_array import DeviceArray
from .errors import Damaged, Error, GapWarning, Refused, Timeout
from .pair import Pair
from .pipeline import Pipeline, correlate, nearest, sobel
from .probes import Probe
from .recording import Recording, open_recording
from .result import Result
from .slices import reprocess
from .subscription import Subscription
from .tables import Column, Table
from .wire import STATUS_NAMES, Message

__all__ = [
    "STATUS_NAMES",
    "Client",
    "Column",
    "Damaged",
    "DeviceArray",
    "Error",
    "GapWarning",
    "Message",
    "Pair",
    "Pipeline",
    "Probe",
    "Recording",
    "Refused",
    "Result",
    "Subscription",
    "Table",
    "Timeout",
    "correlate",
    "nearest",
    "open_recording",
    "reprocess",
    "sobel",
]
