import signal


def pytest_configure():
    # A shell starts background jobs with Ctrl-C ignored, which would fail the interrupt tests.
    signal.signal(signal.SIGINT, signal.default_int_handler)
