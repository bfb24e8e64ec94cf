import pytest

from tests.agents.pages.members import Member


@pytest.fixture
def tenant(make_tenant):
    return make_tenant(domain="probe")


@pytest.fixture
def member(tenant, make_member):
    return Member(make_member(tenant))
