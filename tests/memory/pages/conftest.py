import pytest

from tests.memory.pages.reader import Reader


@pytest.fixture
def me(owner):
    return Reader(owner)


@pytest.fixture
def teammate(tenant, make_member):
    return Reader(make_member(tenant))


@pytest.fixture
def outsider(make_tenant, make_member):
    return Reader(make_member(make_tenant(), "owner"))
