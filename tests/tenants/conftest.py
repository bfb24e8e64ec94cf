import limits
import pytest


@pytest.fixture
def set_rate(settings):
    def set_to(name, rate):
        settings.SYMFONIC_RATES = {**settings.SYMFONIC_RATES, name: limits.parse(rate)}

    return set_to
