"""The part of an erasure that needs runs: open sockets, and other people's transcripts."""

import json

from django.db.models import Q

from agents.kernel import events as e
from agents.kernel.messages import AssistantMessage
from agents.models import ACTIVE, Conversation, Playbook, Run, RunEvent
from agents.playbooks.recordings import withdraw_output
from agents.runs.broadcast import conversation_group
from agents.runs.log import append_events
from agents.worker.history import ERASED
from memory.models import ReviewStatus
from memory.store.erasure import Exposure, erase_derived
from memory.text.claims import keywords, repeats
from tenants.broadcast import publish_on_commit
from tenants.people import MEMBER_PREFIX
from tenants.privacy.erasure import Erasure

WITHDRAWN = "(This answer was removed, because it drew on data that has since been erased.)"
_WORDED_TYPES = (
    "user_message",
    "tool_result",
    "message_end",
    e.ChildEvent.model_fields["type"].default,
)
_WAS_APPROVED = Q(
    status__in=[ReviewStatus.APPROVED, ReviewStatus.RETIRED], reviewed_at__isnull=False
)


def erase_from_conversations(erasure: Erasure) -> None:
    """A worker need not be told: its next write finds its run gone, and it stops."""
    if erasure.person_id:
        unused = Playbook.objects.filter(author=erasure.person_id).exclude(_WAS_APPROVED)
        erasure.delete(unused)
    repeating = Run.objects.filter(pk__in=erase_derived(erasure, _repeats_erased))
    repeating = repeating.exclude(status__in=ACTIVE)
    for run in repeating.select_for_update(no_key=True).order_by("pk"):
        _withdraw_answer(erasure, run)
        _withdraw_summaries(run)
    theirs = Conversation.privacy.rows(Conversation, erasure.scope.tenant_id, erasure.person_id)
    # Only a member has sockets, and only an active run has a stream.
    watched = theirs.filter(
        Q(person__external_id__startswith=MEMBER_PREFIX) | Q(runs__status__in=ACTIVE)
    )
    for conversation_id in watched.values_list("pk", flat=True).distinct():
        publish_on_commit(conversation_group(conversation_id), {"type": "run.saved", "run": ""})


def _repeats_erased(exposure: Exposure) -> bool:
    """Whether the model wrote what it can only have had from an erased memory."""
    known = keywords(" ".join(exposure.staying))

    def is_repeated_in(text: str) -> bool:
        return any(repeats(text, each, known=known) for each in exposure.erased)

    # As stored, a tool's result holds the ids of the memories that it quotes, and not their words.
    rows = RunEvent.objects.filter(run=exposure.answer.run_id, type__in=_WORDED_TYPES)
    for data in rows.order_by("sequence").values_list("data", flat=True):
        match e.innermost(e.parse_event(json.loads(data))):
            case e.UserMessageEvent(text=text) | e.ToolResultEvent(result=text):
                known |= keywords(text)
            case e.MessageEndEvent(message=message):
                values = [str(x) for call in message.tool_calls for x in call.arguments.values()]
                if is_repeated_in("\n".join([message.thinking, message.text, *values])):
                    return True
    return is_repeated_in(exposure.answer.content)


def _withdraw_answer(erasure: Erasure, run: Run) -> None:
    """The person's message stays. All that the model then thought, called and said goes."""
    first = run.events.filter(type="message_start").order_by("sequence").first()
    if first is None:
        return
    erasure.delete(run.pauses.all())
    erasure.delete(run.events.filter(sequence__gte=first.sequence))
    withdraw_output(run, WITHDRAWN)
    run.last_sequence = first.sequence - 1
    run.prefix = ERASED  # Later thinking blocks were bound to the old answer, and are dropped.
    message = AssistantMessage(text=WITHDRAWN)
    append_events(
        run,
        [
            e.MessageStartEvent(message_id=ERASED, model=ERASED),
            e.TextDeltaEvent(text=WITHDRAWN),
            e.MessageEndEvent(message_id=ERASED, stop_reason=message.stop_reason, message=message),
        ],
    )


def _withdraw_summaries(run: Run) -> None:
    """Each later summary of the conversation may repeat the answer."""
    later = run.conversation.runs.filter(created_at__gt=run.created_at)
    for row in RunEvent.objects.filter(run__in=later, type="compaction"):
        row.data = json.dumps(json.loads(row.data) | {"summary": ""})
        row.save(update_fields=["data"])
        Run.objects.filter(pk=row.run_id).update(prefix=ERASED)
