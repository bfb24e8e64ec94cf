"""The product with its default settings, a shop of 10,000 memories, and its members' chats."""

import json
from contextlib import ExitStack, contextmanager, suppress
from itertools import cycle
from time import perf_counter, sleep
from uuid import uuid4

import psutil
from django.contrib.auth.models import User

from agents.worker.extraction import JOB_KIND
from symfonic_site.home import home
from tenants.members import add_member
from tenants.models import Job
from tests.agents.pages.members import TIMEOUT, Member, send
from tests.benchmarks import corpus
from tests.benchmarks.measuring import Remembered, new_scope, write_all
from tests.benchmarks.paced_model import FIGURE, FIRST_SENTENCE, PacedModel
from tests.benchmarks.scale import draft
from tests.support.stack import Stack

MEMORIES = 10_000


def remembering_scope():
    scope, texts = new_scope(uuid4().hex), corpus.texts(corpus.STATEMENTS, MEMORIES, seed=1)
    embedder = Remembered(zip(texts, corpus.vectors(texts), strict=True))
    write_all(scope, [draft(text, n) for n, text in enumerate(texts)], embedder)
    return scope


def new_member(scope):
    user = User.objects.create(username=uuid4().hex)
    return Member(add_member(tenant=scope.tenant, user=user, role="member"))


@contextmanager
def running_shop(members):
    scope = remembering_scope()
    with PacedModel() as model, ExitStack() as running:
        stack = Stack(model)
        stack.environment["DJANGO_SETTINGS_MODULE"] = "symfonic_site.settings"
        stack.environment["SYMFONIC_NIGHTLY_AT"] = "off"
        for hurried in ("SYMFONIC_LEASE_SECONDS", "SYMFONIC_POOL_IDLE_SECONDS"):
            del stack.environment[hurried]
        running.callback(stack.kill)
        stack.start()
        yield Shop(stack, [new_member(scope) for _ in range(members)], running)


class Shop:
    def __init__(self, stack, members, running):
        self.stack, self.model, self.members, self.running = stack, stack.model, members, running
        self.questions = cycle(corpus.texts(corpus.QUESTIONS, 6000, seed=2))

    def chat(self, place):
        member = self.members[place]
        socket = self.running.enter_context(member.socket(self.stack, member.past_run(), ""))
        return Chat(socket, self.questions)

    def processor_seconds(self):
        """Children that have ended count too."""
        return self._summed(lambda process: sum(process.cpu_times()[:4]))

    def megabytes(self):
        """Proportional set size, so that shared pages count once."""
        return self._summed(lambda process: process.memory_full_info().pss / 1e6)

    def wait_for_extraction(self):
        while Job.objects.filter(kind=JOB_KIND).exists():
            sleep(1)

    def _summed(self, measure):
        roots = {name: psutil.Process(each.pid) for name, each in self.stack.processes.items()}
        for process in psutil.Process().children():
            if process.cwd().startswith(str(home())):
                roots[process.name()] = process
        totals = dict.fromkeys(roots, 0)
        for name, root in roots.items():
            for process in (root, *root.children()):
                with suppress(psutil.NoSuchProcess):
                    totals[name] += measure(process)
        return totals


class Chat:
    """A page's socket, which is sent HTML."""

    def __init__(self, socket, questions):
        self.socket, self.questions = socket, questions

    def turn(self):
        """Seconds to the first sentence, or None for a turn that does not complete."""
        began, first, run_id, statuses = perf_counter(), None, None, {}
        send(self.socket, "message", message=f"{next(self.questions)} We can spend {FIGURE}.")
        while statuses.get(run_id) in (None, "queued", "running"):
            frame = json.loads(self.socket.recv(10 * TIMEOUT))
            if frame["type"] == "accepted":
                run_id = frame["run_id"]
            elif frame["type"] != "turn":
                return None
            else:
                statuses[frame["run_id"]] = frame["status"]
                # The turn before is sent again if something is learned from it.
                if first is None and frame["run_id"] == run_id and _is_answering(frame):
                    first = perf_counter() - began
        return first if statuses[run_id] == "completed" else None


def _is_answering(frame):
    """The block of recalled memories may quote an earlier answer. A figure may become a link."""
    answers = (block for key, block in frame["changed"].items() if key.endswith(".answer"))
    return any(FIRST_SENTENCE.partition(FIGURE)[2] in block["html"] for block in answers)
