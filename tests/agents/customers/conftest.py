import pytest

from tenants.keys import create_key
from tenants.scope import Scope


@pytest.fixture
def tenant(make_tenant):
    return make_tenant(domain="support")


@pytest.fixture
def customer_key(tenant):
    return create_key(Scope(tenant.id), role="customer")


@pytest.fixture
def backend(stack, customer_key):
    """A company's own server, which holds the customer key."""
    with stack.client(customer_key) as client:
        yield client
