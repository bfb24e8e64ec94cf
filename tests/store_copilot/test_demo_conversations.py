from agents.models import Conversation, ModelCall
from memory.models import Report, SkillVersion
from memory.skills import approve_skill, matching_skills
from store_copilot.demo.conversations import seed_demo_conversations
from store_copilot.demo.shop import seed_demo_shop
from tenants.scope import scoped


def test_a_real_run_over_them_leaves_a_report_and_a_draft_skill(scope, settings):
    settings.SYMFONIC_MODEL = "anthropic:never-called"
    seed_demo_shop(scope)
    for _ in range(2):
        seed_demo_conversations(scope)
    with scoped(scope):
        assert (Conversation.objects.count(), ModelCall.objects.count()) == (5, 0)
        assert Report.objects.get().status == "completed"
        skill = SkillVersion.objects.get(status="draft")
    assert skill.tools == ["list_low_stock", "top_sellers", "sales_chart"]
    approve_skill(scope, memory_id=skill.pk)
    for message in (
        "What is running low?",
        "whats running low",
        "Which products are low on stock?",
    ):
        assert [each.pk for each in matching_skills(scope, message)] == [skill.pk]
    assert matching_skills(scope, "Who is our milk supplier?") == []
