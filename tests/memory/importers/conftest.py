import json
from io import StringIO

import pytest
from django.core.management import call_command


@pytest.fixture
def bring(tenant, tmp_path):
    """Runs the command on text, bytes or JSON, and gives its counts."""

    def run(content, *options, into=tenant, name="memories.json"):
        text = content if isinstance(content, str | bytes) else json.dumps(content, indent=1)
        (tmp_path / name).write_bytes(text.encode() if isinstance(text, str) else text)
        out = StringIO()
        arguments = [tmp_path / name, "--tenant", into.slug, "--json", *options]
        call_command("import_memories", *arguments, stdout=out)
        return json.loads(out.getvalue())

    return run
