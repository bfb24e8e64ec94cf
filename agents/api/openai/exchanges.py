"""Turns a chat client's request into a run, once, at the right place in the right conversation."""

from dataclasses import replace
from datetime import timedelta

from django.utils import timezone

from agents.api.openai.approval_links import without_links
from agents.api.openai.matching import Place, before_its_run, find_place
from agents.api.openai.request import FILES_ALONE, Chat, Pair, digest
from agents.capabilities.memory.episodes import archive_episodes
from agents.kernel.events import PauseEvent
from agents.models import WORKING, Conversation, Exchange, Run, Status
from agents.prompts.client import client_prompt
from agents.runs.control import MESSAGE_LIMIT, resume_run, start_run
from agents.runs.conversations import find_conversation
from agents.runs.feed import patience, wait_for_run
from agents.runs.log import append_events, read_log
from agents.runs.transcripts import copy_turn
from memory.text.hygiene import scrub_text
from tenants.audit import audit
from tenants.db import lock_name
from tenants.errors import Conflict
from tenants.scope import Scope, scoped
from tenants.text import checked_text, storable

RETRY_WINDOW = timedelta(minutes=15)  # The SDKs give up on an attempt after ten.
MOST_BRANCHES = 100  # From one reply. Each request reads all of its conversation's exchanges.


def start_exchange(
    scope: Scope, chat: Chat, *, is_retry: bool = False, idempotency_key: str = ""
) -> Exchange:
    """The exchange whose reply answers this request. A resend gets the first one's."""
    if chat.instructions:
        checked_text(chat.instructions, name="system message", limit=MESSAGE_LIMIT)
    request = digest(scope, idempotency_key or chat.whole)
    for _ in range(2):
        with scoped(scope):
            _take_turns(scope)
            first = Exchange.objects.filter(tenant=scope.tenant_id, request=request)
            if found := first.select_related("run").order_by("created_at").last():
                if idempotency_key and found.said != digest(scope, chat.message):
                    cause = "This idempotency key was used for another message."
                    raise Conflict(cause, code="key_reused")
                if idempotency_key or _is_resent(found, is_retry=is_retry):
                    return found
            place = _locked(scope, find_place(scope, chat))
            if place.last is None or place.last.run.status not in WORKING:
                return _go_on(scope, chat, place, request)
        # As when a person approves on the card, and comes straight back to the chat.
        wait_for_run(scope, place.last.run, timeout=patience())
    raise Conflict("An answer is still on its way. Wait for it.", code="run_active")


def note_reply(scope: Scope, exchange: Exchange, *, text: str) -> None:
    """Call it before the client can know that the reply is whole."""
    with scoped(scope):
        Exchange.objects.filter(pk=exchange.pk).update(replied=digest(scope, text))


def _take_turns(scope: Scope) -> None:
    """Two of a person's chats that are alike so far must not go on from the same exchange."""
    lock_name(f"exchange:{scope.person_id}")


def _is_resent(first: Exchange, *, is_retry: bool) -> bool:
    """Otherwise the same request asks for another answer, or opens another chat."""
    if is_retry:
        stopped = first.run.status == Status.CANCELLED and not first.replied
        return not stopped and timezone.now() - first.created_at < RETRY_WINDOW
    return first.parent_id is not None and not first.replied and first.run.status in WORKING


def _locked(scope: Scope, place: Place) -> Place:
    """With its run as it is now, which nobody can resume until this transaction ends."""
    if place.conversation_id:
        find_conversation(scope, place.conversation_id, lock=True)
    place = before_its_run(place)
    if place.last:
        place.last.run = Run.objects.select_for_update(no_key=True).get(pk=place.last.run_id)
    return place


def _go_on(scope: Scope, chat: Chat, place: Place, request: str) -> Exchange:
    if _is_crowded(place):
        place = Place()
    exchange = Exchange(
        tenant_id=scope.tenant_id,
        said=digest(scope, chat.message),
        request=request,
        key_id=scope.key_id,
    )
    unknown, last = chat.history[place.known :], place.last
    if last and not unknown and not chat.uploads and (token := _open_question(last)):
        exchange.after = last.run.last_sequence
        exchange.run = resume_run(scope, token=token, answer=without_links(chat.message))
    else:
        opening = chat.opening if last is None else ""
        if unknown:
            place = _copied(scope, unknown, place)
        exchange.run, last = _started(scope, chat, place, opening), place.last
        if unknown:
            audit(scope, "conversation.imported", place.conversation_id, turns=len(unknown))
        elif last:
            _archive_replaced(scope, last, exchange.said)
    exchange.parent_id, exchange.created_at = last.pk if last else None, timezone.now()
    exchange.save()
    return exchange


def _is_crowded(place: Place) -> bool:
    """As when a program asks several things at once, or always after the same examples."""
    runs = Run.objects.filter(conversation=place.conversation_id)
    if runs.filter(status__in=WORKING).exists():
        return True
    if place.last is None:
        return False
    return runs.filter(exchanges__parent_id=place.last.pk).count() >= MOST_BRANCHES


def _open_question(last: Exchange) -> str | None:
    """The token of the question that this exchange's reply ended with, if that still waits."""
    pause = last.run.pauses.filter(sequence__gt=last.after).order_by("sequence").first()
    if pause is None or pause.outcome or pause.expires_at <= timezone.now():
        return None
    event = read_log(last.run, after=pause.sequence - 1)[0].event
    return pause.token if isinstance(event, PauseEvent) and event.pause.kind == "question" else None


def _copied(scope: Scope, pairs: tuple[Pair, ...], place: Place) -> Place:
    """Give the conversation the turns that were taken elsewhere, or edited."""
    if place.conversation_id:
        conversation = find_conversation(scope, place.conversation_id)
    else:
        assert scope.person_id
        title = " ".join(_kept(pairs[0].message or FILES_ALONE).split())[:60]
        conversation = Conversation.objects.create(
            tenant_id=scope.tenant_id, person_id=scope.person_id, title=title
        )
    last = place.last
    for pair in pairs:
        run = copy_turn(
            conversation,
            message=_kept(pair.message) or FILES_ALONE,
            reply=_kept(pair.reply),
            follows=last.run_id if last else None,
        )
        last = Exchange.objects.create(
            tenant_id=scope.tenant_id,
            run=run,
            parent_id=last.pk if last else None,
            said=digest(scope, pair.message),
            replied=digest(scope, pair.reply),
        )
    return replace(place, conversation_id=conversation.pk, last=last)


def _started(scope: Scope, chat: Chat, place: Place, opening: str) -> Run:
    """Its worker wakes on commit, and so sees what is added here."""
    message = without_links(chat.message)  # A client quotes a whole chat to ask for its title.
    run = start_run(
        scope, message=message, uploads=chat.uploads, conversation_id=place.conversation_id
    )
    run.follows = place.last.run_id if place.last else run.pk
    prompt = client_prompt(instructions=_kept(chat.instructions), opening=_kept(opening))
    append_events(run, [prompt])
    return run


def _archive_replaced(scope: Scope, last: Exchange, said: str) -> None:
    """After a regenerate, memory holds the message once, with its latest answer."""
    siblings = Exchange.objects.filter(parent_id=last.pk, said=said, after=0)
    archive_episodes(scope, turn_ids=list(siblings.values_list("run", flat=True)))


def _kept(text: str) -> str:
    """A client sends its history for ever, so a fault in that is mended and never refused."""
    return scrub_text(without_links(storable(text[:MESSAGE_LIMIT])))[:MESSAGE_LIMIT].strip()
