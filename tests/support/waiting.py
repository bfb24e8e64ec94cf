import time


def wait_until(condition, timeout=90):
    """The condition's first true value. The timeout only ends a test that would hang."""
    give_up = time.monotonic() + timeout
    while not (value := condition()):
        assert time.monotonic() < give_up, "The condition never came true."
        time.sleep(0.05)
    return value
