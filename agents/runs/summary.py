"""A run as the API and the terminal show it."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import asdict
from decimal import Decimal
from typing import Any

from agents.kernel import events as e
from agents.kernel.state import State
from agents.models import ModelCall, Run, Status
from agents.models.calls import TOKENS
from agents.runs.log import read_logs
from tenants.scope import Scope, scoped


def summarise_run(run: Run) -> dict[str, Any]:
    with scoped(Scope(run.tenant_id)):
        return summarise_runs([run])[0]


def summarise_runs(runs: Sequence[Run]) -> list[dict[str, Any]]:
    """Runs of one conversation, inside a scope. The same queries however many there are."""
    logs, calls = read_logs(runs), defaultdict(list)
    for call in ModelCall.objects.filter(run_id__in=list(logs)):
        calls[call.run_id].append(call)
    return [_summary(run, State([x.event for x in logs[run.pk]]), calls[run.pk]) for run in runs]


def _summary(run: Run, state: State, calls: list[ModelCall]) -> dict[str, Any]:
    result = state.result()
    return {
        "id": str(run.pk),
        "conversation_id": str(run.conversation_id),
        "status": run.status,
        "message": state.text,
        "attachments": [
            {"id": file.ref, **file.model_dump(include={"name", "media_type", "pages"})}
            for said in state.events[:1]
            if isinstance(said, e.UserMessageEvent)
            for file in said.attachments
        ],
        "text": "\n\n".join(filter(None, [result.text, _unfinished_text(state)])),
        "stop_reason": result.stop_reason,
        "tool_calls": [asdict(use) for use in result.tool_calls],
        "children": [asdict(child) for child in result.children],
        "pause": _pause(run, state),
        "usage": _usage(calls),
        "error": {"code": run.error_code, "message": run.error_message} if run.error_code else None,
        "created_at": run.created_at.isoformat(),
    }


def _unfinished_text(state: State) -> str:
    pieces = []
    for event in reversed(state.events if state.streaming else []):
        if isinstance(event, e.MessageStartEvent):
            break
        if isinstance(event, e.TextDeltaEvent):
            pieces.append(event.text)
    return "".join(reversed(pieces))


def _pause(run: Run, state: State) -> dict[str, Any] | None:
    if run.status != Status.PAUSED or state.pause is None:
        return None
    row = run.pauses.get(sequence=run.last_sequence)
    about = state.pause.model_dump(mode="json")
    return {"token": row.token, **about, "expires_at": row.expires_at.isoformat()}


def _usage(calls: list[ModelCall]) -> dict[str, Any]:
    costs = [call.cost_usd for call in calls if call.cost_usd is not None]
    total = sum(costs, Decimal(0)).normalize()
    return {
        **{name: sum(getattr(call, name) for call in calls) for name in TOKENS},
        "model_calls": len(calls),
        "cost_usd": f"{total:f}" if len(costs) == len(calls) else None,
    }
