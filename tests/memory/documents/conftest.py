import pytest

from memory.documents.library import add_document
from memory.files.uploads import Upload
from tests.support.files import HANDBOOK, pdf


@pytest.fixture
def tenant(make_tenant):
    return make_tenant(domain="assistant")


@pytest.fixture
def handbook(scope):
    return add_document(scope, upload=Upload("Handbook.pdf", pdf(*HANDBOOK)))[0]
