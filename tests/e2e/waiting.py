"""Waiting for a condition, so that no test depends on how fast the machine is."""

import time


def eventually(probe, timeout=60, interval=0.05):
    """Calls `probe` until it returns something true, and returns that.

    An AssertionError or ConnectionError means "not yet", so a probe may assert what it expects
    and then return True. The last such error is shown at the deadline.
    """
    deadline = time.monotonic() + timeout
    while True:
        result = cause = None
        try:
            result = probe()
        except (AssertionError, ConnectionError) as error:
            cause = error
        if result:
            return result
        if time.monotonic() > deadline:
            raise AssertionError(f"not within {timeout} s; last saw {cause or result!r}") from cause
        time.sleep(interval)


def now_ms():
    return time.time_ns() // 1_000_000
