"""What the package raises."""


class Error(Exception):
    """The base of this package's exceptions."""


class Refused(Error):
    """A request was refused and nothing changed. The text is the daemon's own; `code` is its kind."""

    def __init__(self, message: str, code: str = "invalid") -> None:
        super().__init__(message)
        self.code = code


class Timeout(Error, TimeoutError):
    """No reply or message came in time."""


class Damaged(Error, OSError):
    """A recording is cut short, or its bytes have changed."""


class GapWarning(UserWarning):
    """A subscription passed over frames (see `Message.missed`), or a recording lacks one of its files."""
