from contextlib import ExitStack

import pytest

from agents.domains import override_domain


@pytest.fixture
def use_domain():
    """`use_domain(domain)` registers it until the test ends, in place of any of its name."""
    with ExitStack() as overrides:
        yield lambda domain: overrides.enter_context(override_domain(domain))
