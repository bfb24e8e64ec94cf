"""Starting or retrying a run, resuming it from a pause, and cancelling it."""

import hashlib
from base64 import b64decode
from collections.abc import Sequence
from uuid import UUID

from django.db.models import QuerySet
from django.utils import timezone
from django.utils.text import Truncator

from agents.gateway.provider import check_budget
from agents.kernel.events import PauseEvent, UserMessageEvent
from agents.kernel.pauses import Resolution
from agents.models import ACTIVE, AttachedFile, Conversation, Run, RunPause, Status
from agents.runs import transitions
from agents.runs.attachments import attach_files, clean_files
from agents.runs.conversations import find_conversation, find_run
from agents.runs.log import read_log
from memory.files.uploads import Upload
from memory.text.hygiene import scrub_text
from tenants.audit import audit
from tenants.db import advisory_lock
from tenants.errors import Conflict, Forbidden, Invalid, NotFound
from tenants.models import Role
from tenants.people import acting_as, mark_as_staff
from tenants.prepared import execute, insert, prepared
from tenants.scope import Scope, scoped
from tenants.text import clean_text

MESSAGE_LIMIT = 32_000
FILES_ONLY_TEXTS = ("See the attached file.", "See the attached files.")  # A turn needs words.
_TOUCH = "UPDATE agents_conversation SET updated_at = %(now)s WHERE id = %(id)s"


def start_run(
    scope: Scope,
    *,
    message: str,
    uploads: Sequence[Upload] = (),
    conversation_id: UUID | None = None,
    idempotency_key: str = "",
    wake_worker: bool = True,
) -> Run:
    """Queue a turn for the scope's person, in a new conversation unless one is named.

    A pause that is waiting there is declined. With `wake_worker=False` the caller performs it.
    """
    files_alone = bool(uploads) and not message.strip()
    text = (
        FILES_ONLY_TEXTS[len(uploads) > 1]
        if files_alone
        else _validate_and_redact(message, name="message")
    )
    if scope.person_id is None:
        raise Invalid("A turn needs a person.")
    files = clean_files(uploads)
    key = (
        idempotency_key
        and hashlib.sha256(f"{scope.person_id}{idempotency_key}".encode()).hexdigest()
    )
    with scoped(scope):
        if key and (first := _find_idempotent_run(scope, key, text, files, conversation_id)):
            return first
        check_budget(scope)
        if conversation_id:
            conversation = find_conversation(scope, conversation_id, lock=True)
            _cancel_paused_run(scope, conversation)
            conversation.updated_at = now = timezone.now()
            execute(_TOUCH, id=conversation.pk, now=now)
        else:
            subject = files[0].name if files_alone else text
            title = Truncator(" ".join(subject[:300].split())).chars(60)[:80]
            conversation = Conversation(
                tenant_id=scope.tenant_id, person_id=scope.person_id, title=title
            )
            insert([conversation])
            mark_as_staff(scope)
        run = Run(
            tenant_id=scope.tenant_id,
            conversation=conversation,
            role=scope.role or "",
            idempotency_key=key,
        )
        insert([run])
        said = UserMessageEvent(text=text, attachments=attach_files(run, files))
        transitions.queue(run, [said], wake_worker=wake_worker)
    return run


def retry_run(scope: Scope, *, run_id: UUID) -> Run:
    """Send a failed or stopped run's message again, with its files. A resend gives the first."""
    with scoped(scope):
        run = find_run(scope, run_id)
        if run.status not in (Status.FAILED, Status.CANCELLED):
            raise Conflict("Only a failed or stopped run can be retried.", code="not_retryable")
        if run.performance_id or run.is_decision:
            raise Conflict("Nobody typed this run's message.", code="not_retryable")
        said = read_log(run)[0].event
        assert isinstance(said, UserMessageEvent)
        uploads = [Upload(x.name, b64decode(x.data)) for x in run.files.all()]
        scope = scope if scope.person_id else acting_as(scope, run.conversation.person)
    return start_run(
        scope,
        message=said.text,
        uploads=uploads,
        conversation_id=run.conversation_id,
        idempotency_key=f"retry {run.pk}",
    )


def resume_run(
    scope: Scope,
    *,
    token: str,
    approved: bool | None = None,
    answer: str | None = None,
    wake_worker: bool = True,
) -> Run:
    """Answer a pause, once. Only its own person, or the tenant itself, may."""
    if answer is not None:
        answer = _validate_and_redact(answer, name="answer")
    with scoped(scope):
        run, pause = _lock_pause(scope, token)
        if not pause.outcome and pause.expires_at <= timezone.now():
            # Its job has not run yet. The refusal below must not roll this back.
            transitions.cancel(run, "expired")
            audit(Scope(scope.tenant_id), "pause.expired", run.pk)
            pause.outcome = "expired"
        if not pause.outcome:
            resolution = _resolution(run, pause, approved, answer)
            check_budget(scope)  # The pause stays open, for when there is money again.
            # Someone who lost a role while the run waited does not get it back by approving.
            roles = [Role(run.role), scope.role] if run.role and scope.role else []
            run.role = min(roles, key=lambda role: role.rank, default="")
            transitions.resume(run, resolution, wake_worker=wake_worker)
            audit(scope, f"pause.{resolution.outcome}", run.pk)
            return run
    if pause.outcome == "expired":
        raise Conflict("This request has expired. Ask again.", code="pause_expired")
    raise Conflict(f"This request was already {pause.outcome}.", code="pause_used")


def cancel_run(scope: Scope, *, run_id: UUID) -> Run:
    """Stop a run. Nothing that it has not yet committed will be. A finished run stays as it is."""
    with scoped(scope):
        run = find_run(scope, run_id, lock=True)
        if run.is_decision and scope.is_customer:
            raise Forbidden("A customer cannot stop what staff have decided.")
        if run.status in ACTIVE:
            transitions.cancel(run)
            audit(scope, "run.cancelled", run.pk)
    return run


def _validate_and_redact(text: str, *, name: str) -> str:
    """A person's text without its secrets. Nothing is logged, titled or sent before this."""
    scrubbed = scrub_text(clean_text(text, name=name, limit=MESSAGE_LIMIT))
    # A placeholder can be longer than its secret, and the episode that keeps this has a limit too.
    return clean_text(scrubbed, name=f"{name}, with its secrets replaced,", limit=MESSAGE_LIMIT)


def _find_idempotent_run(
    scope: Scope, key: str, text: str, files: Sequence[AttachedFile], conversation_id: UUID | None
) -> Run | None:
    # A resend may arrive while the first is still being written.
    advisory_lock(key)
    if (run := next(iter(_with_key(scope, key)), None)) is None:
        return None
    said, sent = read_log(run)[0].event, run.files.values_list("name", "data")
    assert isinstance(said, UserMessageEvent)
    same = said.text == text and sorted(sent) == sorted((x.name, x.data) for x in files)
    if not same or conversation_id not in (None, run.conversation_id):
        raise Conflict("This idempotency key was used for another message.", code="key_reused")
    return run


@prepared
def _with_key(scope: Scope, key: str) -> QuerySet[Run]:
    keyed = Run.objects.exclude(idempotency_key="").select_related("conversation")
    return keyed.filter(tenant=scope.tenant_id, idempotency_key=key)


@prepared
def _active_run(conversation_id: UUID, lock: bool = False) -> QuerySet[Run]:
    runs = Run.objects.filter(conversation=conversation_id, status__in=ACTIVE)
    return runs.select_for_update(no_key=True) if lock else runs


def _cancel_paused_run(scope: Scope, conversation: Conversation) -> None:
    """Before a new message. Any other active run is a `Conflict`."""
    # Asked without a lock, which would wait for a beat to end and then miss the one that follows.
    if (seen := next(iter(_active_run(conversation.pk)), None)) and seen.performance_id:
        raise Conflict(
            "A playbook is under way here. Wait for its end, or stop it.", code="performance_active"
        )
    active = seen and next(iter(_active_run(conversation.pk, True)), None)
    if active is None:
        return
    if active.status != Status.PAUSED:
        raise Conflict("An answer is still on its way. Wait for it, or stop it.", code="run_active")
    transitions.cancel(active, "declined")
    audit(scope, "pause.declined", active.pk)


def _lock_pause(scope: Scope, token: str) -> tuple[Run, RunPause]:
    token = clean_text(token, name="token", limit=200)
    try:
        pause = RunPause.objects.get(tenant=scope.tenant_id, token=token)
        run = find_run(scope, pause.run_id, lock=True)
    except (RunPause.DoesNotExist, NotFound):
        raise NotFound("There is no such pause.") from None
    # Another tab may have answered while this one waited for the lock.
    pause.refresh_from_db()
    return run, pause


def _resolution(run: Run, pause: RunPause, approved: bool | None, answer: str | None) -> Resolution:
    event = read_log(run, after=pause.sequence - 1)[0].event
    assert isinstance(event, PauseEvent)
    try:
        return Resolution.of(event.pause, approved, answer)
    except ValueError as error:
        raise Invalid(str(error)) from error
