"""Real runs in this process, with only the model scripted."""

import json
from collections import deque

from agents.models import RunEvent
from agents.providers.scripted import ScriptedProvider
from agents.runs.control import resume_run, start_run
from agents.runs.conversations import find_run
from agents.runs.log import read_events
from agents.runs.summary import summarise_run
from agents.worker.runner import perform_run
from memory.store.queries import active_memories
from tenants.scope import scoped


class Model:
    """Has a script for each purpose. When that is empty, it says "Noted." or finds nothing."""

    name = model = "scripted"
    DEFAULTS = {"turn": "Noted.", "extraction": '{"facts": []}', "summary": "no JSON"}
    DEFAULTS["playbook"] = "no JSON"

    def __init__(self):
        self.scripts = {purpose: deque() for purpose in self.DEFAULTS}
        self.requests = {purpose: [] for purpose in self.DEFAULTS}

    def stream(self, request):
        self.requests[request.purpose].append(request)
        script = self.scripts[request.purpose]
        reply = script.popleft() if script else self.DEFAULTS[request.purpose]
        return ScriptedProvider(reply).stream(request)

    @property
    def attached(self):
        """What rode with the last message, as (kind, text), but for the clock and onboarding."""
        *_, last = (each for each in self.requests["turn"][-1].messages if each.role == "user")
        return [
            (item.kind, item.text)
            for item in last.context
            if item.kind not in ("clock", "onboarding")
        ]

    @property
    def prompt(self):
        return self.requests["turn"][-1].model_dump_json(include={"messages"})


def fact(content, quote=None, *, names=(), **fields):
    entities = [{"name": name} for name in names]
    return {"content": content, "quote": quote or content, "entities": entities, **fields}


def found(*facts):
    return json.dumps({"facts": facts})


def handle_of(request, word):
    known = json.loads(request.messages[0].text)["known"]
    return next(each["handle"] for each in known if word in each["fact"])


class Talk:
    def __init__(self, scope, model=None):
        self.scope, self.model = scope, model

    def say(self, message, *replies, finds=None, after=None):
        """A turn, in the conversation of the run `after` or else in a new one."""
        if self.model:
            self.model.scripts["turn"].extend(replies)
            self.model.scripts["extraction"].extend([finds] if finds else [])
        conversation_id = after and after.conversation_id
        return self._perform(
            start_run(
                self.scope, message=message, conversation_id=conversation_id, wake_worker=False
            )
        )

    def begin(self, message):
        """For a turn whose run may be gone by its end."""
        run = start_run(self.scope, message=message, wake_worker=False)
        perform_run(run.tenant_id, run.pk)

    def answer(self, run, *, approved):
        token = summarise_run(run)["pause"]["token"]
        return self._perform(
            resume_run(self.scope, token=token, approved=approved, wake_worker=False)
        )

    def text(self, message, **options):
        return summarise_run(self.say(message, **options))["text"]

    def memories(self, kind="fact", at=None):
        with scoped(self.scope):
            return list(active_memories(self.scope, at).filter(kind=kind).order_by("created_at"))

    def contents(self, kind="fact", at=None):
        return [memory.content for memory in self.memories(kind, at)]

    def events(self, run, kind):
        return [each for each in read_events(find_run(self.scope, run.pk)) if each.type == kind]

    def stored(self, run):
        with scoped(self.scope):
            return "\n".join(RunEvent.objects.filter(run=run).values_list("data", flat=True))

    def _perform(self, run):
        perform_run(run.tenant_id, run.pk)
        run = find_run(self.scope, run.pk)
        assert run.status != "failed", run.error_message
        return run
