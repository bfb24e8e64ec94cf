"""What the model is shown of a conversation that has both branched and been compacted."""

from agents.kernel import reply_events
from agents.kernel.events import CompactionEvent, ContextEvent, UserMessageEvent
from agents.kernel.history import summary_in, turn_starts
from agents.models import Conversation, Run, Status
from agents.runs.log import append_events
from agents.worker.history import rebuild_history
from tenants.scope import scoped


def test_a_compaction_counts_on_its_own_branch_and_on_no_other(scope):
    def turn(text, follows, *cut):
        with scoped(scope):
            run = Run.objects.create(
                tenant_id=scope.tenant_id,
                conversation=conversation,
                status=Status.COMPLETED,
                follows=follows and follows.pk,
            )
            said = [UserMessageEvent(text=text), *cut, ContextEvent()]
            append_events(run, [*said, *reply_events.saying("model", "Yes.")])
        return run

    def shown(follows):
        history, _ = rebuild_history(scope, turn("next", follows), "")
        return summary_in(history), [history[at].text for at in turn_starts(history)]

    with scoped(scope):
        conversation = Conversation.objects.create(
            tenant_id=scope.tenant_id, person_id=scope.person_id
        )
    second = turn("b", turn("a", None))
    third = turn("c", second)
    left = turn("edited", second)
    cut = turn("d", third, CompactionEvent(kept_turns=2, summary="Of a."))

    assert shown(left) == (None, ["a", "b", "edited"])
    assert shown(third) == (None, ["a", "b", "c"])
    assert shown(cut) == ("Of a.", ["b", "c", "d"])
    assert shown(None) == ("Of a.", ["b", "c", "d", "next"])
