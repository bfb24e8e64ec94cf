"""Turns a chat client's request into a run, once, at the right position in its conversation."""

from dataclasses import replace
from datetime import timedelta

from django.utils import timezone

from agents.api.openai.approval_links import redact_approval_links
from agents.api.openai.matching import Position, find_position, rewind_to_run_boundary
from agents.api.openai.request import FILE_PLACEHOLDER, ChatRequest, Pair, digest
from agents.capabilities.json_reply import format_event
from agents.capabilities.memory.episodes import archive_episodes
from agents.kernel.events import PauseEvent
from agents.models import WORKING, Conversation, Exchange, Run, Status
from agents.prompts.sources import client_prompt_event
from agents.runs.control import MESSAGE_LIMIT, resume_run, start_run
from agents.runs.conversations import find_conversation
from agents.runs.feed import max_run_seconds, wait_for_run
from agents.runs.log import append_events, read_log
from agents.runs.transcripts import copy_turn
from memory.text.hygiene import scrub_text
from tenants.audit import audit
from tenants.db import advisory_lock
from tenants.errors import Conflict
from tenants.people import mark_as_staff
from tenants.scope import Scope, scoped
from tenants.text import clean_text, storable

RETRY_WINDOW = timedelta(minutes=15)  # The SDKs give up on an attempt after ten.
MAX_BRANCHES = 100  # From one reply. Each request reads all of its conversation's exchanges.


def start_exchange(
    scope: Scope, chat: ChatRequest, *, is_retry: bool = False, idempotency_key: str = ""
) -> Exchange:
    """The exchange whose reply answers this request. A resend gets the first one's."""
    if chat.instructions:
        clean_text(chat.instructions, name="system message", limit=MESSAGE_LIMIT)
    request = digest(scope, idempotency_key or chat.fingerprint)
    for _ in range(2):
        with scoped(scope):
            # Two of a person's chats with the same history must not continue one exchange.
            advisory_lock(f"exchange:{scope.person_id}")
            first = Exchange.objects.filter(tenant=scope.tenant_id, request=request)
            if found := first.select_related("run").order_by("created_at").last():
                if idempotency_key and found.said != digest(scope, chat.message):
                    cause = "This idempotency key was used for another message."
                    raise Conflict(cause, code="key_reused")
                if idempotency_key or _is_resent(found, is_retry=is_retry):
                    return found
            position = _lock_position(scope, find_position(scope, chat))
            deciding = Run.objects.filter(conversation=position.conversation_id, is_decision=True)
            awaited = deciding.filter(status__in=WORKING).first() if scope.is_customer else None
            awaited = awaited or (position.last.run if position.last else None)
            if awaited is None or awaited.status not in WORKING:
                return _create_exchange(scope, chat, position, request)
        # As when a person approves on the card, and comes straight back to the chat.
        wait_for_run(scope, awaited, timeout=max_run_seconds())
    raise Conflict("An answer is still on its way. Wait for it.", code="run_active")


def record_reply(scope: Scope, exchange: Exchange, *, text: str) -> None:
    """Store the reply's digest. Call it before the client can know that the reply is complete."""
    with scoped(scope):
        Exchange.objects.filter(pk=exchange.pk).update(replied=digest(scope, text))


def _is_resent(first: Exchange, *, is_retry: bool) -> bool:
    """Otherwise the same request asks for another answer, or opens another chat."""
    if is_retry:
        stopped = first.run.status == Status.CANCELLED and not first.replied
        return not stopped and timezone.now() - first.created_at < RETRY_WINDOW
    return first.parent_id is not None and not first.replied and first.run.status in WORKING


def _lock_position(scope: Scope, position: Position) -> Position:
    """Reload and lock the position's run, so that nobody resumes it during this transaction."""
    if position.conversation_id:
        find_conversation(scope, position.conversation_id, lock=True)
    position = rewind_to_run_boundary(position)
    if position.last:
        position.last.run = Run.objects.select_for_update(no_key=True).get(pk=position.last.run_id)
    return position


def _create_exchange(scope: Scope, chat: ChatRequest, position: Position, request: str) -> Exchange:
    if _needs_new_conversation(position):
        position = Position()
    exchange = Exchange(
        tenant_id=scope.tenant_id,
        said=digest(scope, chat.message),
        request=request,
        key_id=scope.key_id,
    )
    unknown, last = chat.history[position.known :], position.last
    is_plain = not (unknown or chat.uploads or chat.schema)
    if last and is_plain and (token := _open_question_token(last)):
        exchange.after = last.run.last_sequence
        exchange.run = resume_run(scope, token=token, answer=redact_approval_links(chat.message))
    else:
        opening = chat.opening if last is None else ""
        if unknown:
            position = _copy_turns(scope, unknown, position)
        exchange.run, last = _start_run(scope, chat, position, opening), position.last
        if unknown:
            audit(scope, "conversation.imported", position.conversation_id, turns=len(unknown))
        elif last:
            _archive_replaced(scope, last, exchange.said)
    exchange.parent_id, exchange.created_at = last.pk if last else None, timezone.now()
    exchange.save()
    return exchange


def _needs_new_conversation(position: Position) -> bool:
    """True if it is busy or has too many branches, as with parallel or few-shot requests."""
    runs = Run.objects.filter(conversation=position.conversation_id)
    if runs.filter(status__in=WORKING).exists():
        return True
    if position.last is None:
        return False
    return runs.filter(exchanges__parent_id=position.last.pk).count() >= MAX_BRANCHES


def _open_question_token(last: Exchange) -> str | None:
    """The token of the question that this exchange's reply ended with, if that still waits."""
    pause = last.run.pauses.filter(sequence__gt=last.after).order_by("sequence").first()
    if pause is None or pause.outcome or pause.expires_at <= timezone.now():
        return None
    event = read_log(last.run, after=pause.sequence - 1)[0].event
    return pause.token if isinstance(event, PauseEvent) and event.pause.kind == "question" else None


def _copy_turns(scope: Scope, pairs: tuple[Pair, ...], position: Position) -> Position:
    """Add the turns of the history that the conversation lacks: made elsewhere, or edited."""
    if position.conversation_id:
        conversation = find_conversation(scope, position.conversation_id)
    else:
        assert scope.person_id
        mark_as_staff(scope)
        title = " ".join(_sanitise(pairs[0].message or FILE_PLACEHOLDER).split())[:60]
        conversation = Conversation.objects.create(
            tenant_id=scope.tenant_id, person_id=scope.person_id, title=title
        )
    last = position.last
    for pair in pairs:
        run = copy_turn(
            scope,
            conversation,
            message=_sanitise(pair.message) or FILE_PLACEHOLDER,
            reply=_sanitise(pair.reply),
            follows=last.run_id if last else None,
        )
        last = Exchange.objects.create(
            tenant_id=scope.tenant_id,
            run=run,
            parent_id=last.pk if last else None,
            said=digest(scope, pair.message),
            replied=digest(scope, pair.reply),
        )
    return replace(position, conversation_id=conversation.pk, last=last)


def _start_run(scope: Scope, chat: ChatRequest, position: Position, opening: str) -> Run:
    """Its worker is woken on commit, and so sees the event that is added here."""
    # A client may quote a whole chat, links included.
    message = redact_approval_links(chat.message)
    run = start_run(
        scope, message=message, uploads=chat.uploads, conversation_id=position.conversation_id
    )
    run.follows = position.last.run_id if position.last else run.pk
    prompt = client_prompt_event(
        instructions=_sanitise(chat.instructions), opening=_sanitise(opening)
    )
    append_events(run, [prompt, *([format_event(chat.schema)] if chat.schema else [])])
    return run


def _archive_replaced(scope: Scope, last: Exchange, said: str) -> None:
    """After a regenerate, memory holds the message once, with its latest answer."""
    siblings = Exchange.objects.filter(parent_id=last.pk, said=said, after=0)
    archive_episodes(scope, turn_ids=list(siblings.values_list("run", flat=True)))


def _sanitise(text: str) -> str:
    """A client resends its history every time, so bad text in it is repaired, never refused."""
    return scrub_text(redact_approval_links(storable(text[:MESSAGE_LIMIT])))[:MESSAGE_LIMIT].strip()
