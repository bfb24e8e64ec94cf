"""Lessons from turns that were corrected, got no answer, or had a tool fail."""

import re
from collections.abc import Callable, Collection, Mapping, Sequence
from datetime import timedelta
from typing import NamedTuple
from uuid import UUID

from memory.consolidation.model_calls import ask_each, batch_size, excerpt, require_grounded
from memory.consolidation.phase import Batches, Context
from memory.consolidation.proposals import Create
from memory.consolidation.summaries import Summary
from memory.models import Kind, Memory, Source
from memory.recall.filters import force_index_scans
from memory.store.episodes import ASSISTANT, USER
from tenants.db import fetch
from tenants.prepared import array_text
from tenants.scope import scoped

LESSON = "LESSON"
TASK = (
    "Each item tells how an assistant's turn went wrong. Answer with one sentence, close to the "
    "item's own words, that says what to do when the person next asks such a thing."
)
_CORRECTION = re.compile(
    r"(?:(?:no|nope|sorry|actually)\W+)*"
    r"(?:i (?:meant|said|asked for)\b|(?:that['’]?s|that is|this is|it['’]s) "
    r"(?:wrong|incorrect|not (?:right|correct|what i))|not what i\b|wrong[,.!]|you misunderstood)"
    r"|(?:no|nope)\W+(?:i (?:mean|want|wanted|need)|not(?! (?:now|yet|today|really|at all))|by)\b",
    re.I,
)

FailedTools = Callable[[Collection[UUID]], Mapping[UUID, Sequence[str]]]  # By run.


class _FailedTurn(NamedTuple):
    account: str
    evidence: list[Memory]
    importance: float


def reflection(
    context: Context, *, patience_hours: float = 24, failed_tools: FailedTools = lambda runs: {}
) -> Batches:
    """A lesson has the owner of its turn, and quotes that person alone."""
    messages = context.active.filter(kind=Kind.EPISODE, speaker=USER).exclude(thread="")
    size = batch_size(context)
    for batch in context.unseen(messages, size=size):
        corrections = [message for message in batch if _CORRECTION.match(message.content)]
        yield _lessons(context, _corrected_turns(context, corrections))
    answers = context.active.filter(kind=Kind.EPISODE, speaker=ASSISTANT).exclude(run_id=None)
    for batch in context.unseen(answers.exclude(tools=[]), size=size, part="tools"):
        failed = failed_tools([answer.run_id for answer in batch if answer.run_id])
        with scoped(context.scope):
            asked = list(messages.filter(run_id__in=failed).order_by("sequence"))
        mishaps = [
            _FailedTurn(f"{_asked(each)}, {', '.join(failed[each.run_id])} failed.", [each], 4)
            for each in asked
            if each.run_id
        ]
        yield _lessons(context, mishaps)
    # Until then, a turn may be waiting for an approval.
    settled = messages.filter(created_at__lte=context.now - timedelta(hours=patience_hours))
    for batch in context.unseen(settled.exclude(run_id=None), size=size, part="silence"):
        replies = context.memories.filter(run_id__in=[m.run_id for m in batch], speaker=ASSISTANT)
        with scoped(context.scope):
            answered = set(replies.values_list("run_id", flat=True))
        silent = [message for message in batch if message.run_id not in answered]
        yield _lessons(
            context, [_FailedTurn(f"{_asked(m)}, no answer came.", [m], 3) for m in silent]
        )


def _asked(message: Memory) -> str:
    return f"When the person said “{excerpt(message, 200)}”"


def _corrected_turns(context: Context, corrections: Sequence[Memory]) -> list[_FailedTurn]:
    if not corrections:
        return []
    with force_index_scans(context.scope):
        before = dict(
            fetch(
                """SELECT said.id, asked.id FROM memory_memory said CROSS JOIN LATERAL (
                    SELECT id FROM memory_memory
                    WHERE tenant_id = said.tenant_id AND thread = said.thread AND thread <> ''
                    AND position BETWEEN said.position - 2 AND said.position - 1
                    AND person_id IS NOT DISTINCT FROM said.person_id AND speaker = said.speaker
                    ORDER BY position DESC LIMIT 1
                ) asked WHERE said.id = ANY(%(ids)s::uuid[])""",
                ids=array_text([message.pk for message in corrections]),
            )
        )
        rows = context.active.in_bulk(before.values())
    return [
        _FailedTurn(
            f"{_asked(asked)}, they had to correct the answer: “{excerpt(m, 200)}”", [asked, m], 6
        )
        for m in corrections
        if m.pk in before and (asked := rows.get(before[m.pk]))
    ]


def _lessons(context: Context, mishaps: Sequence[_FailedTurn]) -> list[Create]:
    if not mishaps:
        return []
    # A message that told a fact is kept as that fact, which can be superseded as a quote cannot.
    quoted = [message for mishap in mishaps for message in mishap.evidence]
    told = Source.objects.filter(evidence__in=quoted, memory__kind=Kind.FACT)
    with scoped(context.scope):
        telling = set(told.values_list("evidence", flat=True))
    kept = {m.evidence[-1]: m for m in mishaps if telling.isdisjoint(e.pk for e in m.evidence)}
    advice = ask_each(context, TASK, list(kept), lambda last: {"text": kept[last].account})
    drafts: dict[UUID | None, Summary] = {}
    for last, (account, evidence, importance) in kept.items():
        advised = [require_grounded(each, account) for each in advice.get(last.pk, [])[:1]]
        draft = Summary(
            " ".join([account, *advised]),
            label=LESSON,
            importance=importance,
            person_id=last.person_id,
            sources=[message.pk for message in evidence],
            occurred_at=min(last.occurred_at, context.now),
        )
        drafts.setdefault(draft.build(context.scope).fingerprint, draft)
    with scoped(context.scope):
        learned = context.memories.filter(fingerprint__in=drafts)
        known = set(learned.values_list("fingerprint", flat=True))
    return [Create(d, reason="A turn went wrong.") for key, d in drafts.items() if key not in known]
