import signal


def pytest_configure():
    """A shell has its background jobs ignore Ctrl-C. The commands that tests interrupt would inherit that."""
    signal.signal(signal.SIGINT, signal.default_int_handler)
