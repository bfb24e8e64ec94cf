import json
import re

import pytest

from tests.support.model_server import Reply


@pytest.fixture
def tenant(make_tenant):
    return make_tenant(domain="support")


@pytest.fixture
def model(stack):
    """It finds a fact in each sentence that begins with "I"."""

    def extract(shown):
        texts = [each["message"] for each in shown.get("messages", [shown])]
        said = [x for text in texts for x in re.findall(r"\bI\b[^.]+", text)]
        facts = [{"content": x, "quote": x, "label": "POLICY", "importance": 5} for x in said]
        return Reply(json.dumps({"facts": facts}))

    stack.model.extractor = extract
    stack.model.responder = lambda body: Reply('{"relation": "adds"}')
    return stack.model
