"""Drive gpuvisiond, receive its results as NumPy arrays, and read its recordings."""

from .client import Client
from .errors import Damaged, Error, GapWarning, Refused, Timeout
from .recording import Recording, open_recording
from .slices import reprocess
from .subscription import Subscription
from .tables import Column, Table
from .wire import STATUS_NAMES, Message

__all__ = [
    "STATUS_NAMES",
    "Client",
    "Column",
    "Damaged",
    "Error",
    "GapWarning",
    "Message",
    "Recording",
    "Refused",
    "Subscription",
    "Table",
    "Timeout",
    "open_recording",
    "reprocess",
]
