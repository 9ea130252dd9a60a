"""The exceptions that gcz adds to Python's own."""


class BadGczFile(OSError):
    """The data is damaged, or is in no format that this gcz reads."""


class TruncatedError(BadGczFile, EOFError):
    """The data ends early. It is an EOFError too, which is what the gzip module raises."""


class TooLargeError(ValueError):
    """The content is larger than `max_size`, or than `out`."""


class GpuError(RuntimeError):
    """The GPU that the call needs cannot be used, or has failed."""
