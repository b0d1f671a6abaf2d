"""The error that framefill raises for anything a user can put right."""


class FramefillError(Exception):
    """A bad input, option or environment. The message is one line that names the cause."""


class ReaderLeft(FramefillError):
    """Whatever was reading the output's pipe has closed it."""


class Cancelled(FramefillError):
    """An `Observer` raises this to give its job up. All that the job wrote is removed, finished chunks too."""
