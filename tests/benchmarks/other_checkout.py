"""Times recalls by another checkout's code, on this run's database.

That works while the migrations between the two only add to the schema.
"""

import json
import subprocess
import sys
from contextlib import contextmanager

from tests.support.stack import process_environment

# It must run in the first release too.
PROGRAM = """
import json, sys, uuid
import django
django.setup()
from agents.domains import Scope, recall
try:
    from memory.index.embedding import default_embedder
except ImportError:
    from memory.embedding import default_embedder

class Cached:
    name, known = default_embedder().name, {}
    def embed(self, texts):
        key = tuple(texts)
        if key not in self.known:
            self.known[key] = default_embedder().embed(texts)
        return self.known[key]

scope = Scope(uuid.UUID(sys.argv[1]))
for line in sys.stdin:
    print(len(recall(scope, json.loads(line), embedder=Cached())), flush=True)
"""


@contextmanager
def recall_in(folder, scope):
    """Gives a function that returns once that checkout has recalled for a question."""
    command = [sys.executable, "-c", PROGRAM, str(scope.tenant_id)]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, cwd=folder, env=process_environment(), **pipes) as process:

        def recall(question):
            print(json.dumps(question), file=process.stdin, flush=True)
            assert int(process.stdout.readline())

        yield recall
