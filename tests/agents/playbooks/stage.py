"""Real performances, with their runs performed in this process."""

from agents.api.schemas.playbooks import Performance
from agents.playbooks.control import start_performance
from agents.playbooks.library import approve_playbook, find_playbook, save_playbook
from agents.playbooks.progress import Progress
from agents.playbooks.recordings import active_run
from agents.providers.scripted import call
from agents.runs.control import resume_run
from agents.worker.runner import perform_run
from tenants.models import AuditEntry
from tenants.scope import scoped


def plan(*directives, name="routine", **fields):
    beats = [
        {"step": f"Step {n}", "level": 3, "instrument": "analyze", "directive": directive}
        for n, directive in enumerate(directives or ("Look.", "Think.", "Tell."), 1)
    ]
    return {"name": name, "beats": beats, **fields}


def verdict(outcome="applied", confidence=0.8, reason="It is so.", **more):
    return call("give_verdict", outcome=outcome, confidence=confidence, reason=reason, **more)


def outcomes(shown):
    return [beat["verdict"] and beat["verdict"]["outcome"] for beat in shown["beats"]]


class Stage:
    def __init__(self, scope):
        self.scope = scope

    def approved(self, *directives, **fields):
        draft = save_playbook(self.scope, definition=plan(*directives, **fields))
        return approve_playbook(self.scope, playbook_id=draft.pk)

    def start(self, playbook=None, **options):
        playbook = find_playbook(self.scope, playbook) if isinstance(playbook, str) else playbook
        return self.play(start_performance(self.scope, playbook=playbook, **options).pk)

    def play(self, performance_id, runs=100):
        """Until it ends or pauses. Gives its JSON."""
        performance = Progress.find(self.scope, performance_id).performance
        for _ in range(runs):
            if not (run := active_run(performance)) or run.status != "queued":
                break
            perform_run(run.tenant_id, run.pk)
        return Performance.of(Progress.find(self.scope, performance_id)).model_dump(mode="json")

    def reply(self, shown, answer=None, *, approved=None):
        resume_run(self.scope, token=shown["pause"]["token"], answer=answer, approved=approved)
        return self.play(shown["id"])

    def audited(self, prefix):
        entries = AuditEntry.objects.filter(action__startswith=prefix).order_by("sequence")
        with scoped(self.scope):
            return list(entries.values_list("action", flat=True))
