from django.apps import AppConfig


class AgentsConfig(AppConfig):
    name = "agents"

    def ready(self) -> None:
        from agents.assistant import ASSISTANT
        from agents.domains import register_domain, tool_names
        from agents.evaluation.sandbox import clear_on_erasure
        from agents.gateway.embeddings import embedding_meter
        from agents.inbox.deliveries import deliver
        from agents.observability.config import register_configured
        from agents.playbooks.runner import continue_performance
        from agents.runs.transitions import on_end
        from agents.worker.consolidation_schedule import schedule_nap
        from agents.worker.erasure import erase_from_conversations
        from agents.worker.extraction import schedule_extraction
        from memory.index.embedding import meter_embeddings
        from memory.reminders import on_firing
        from memory.skills import set_tool_source
        from tenants.privacy.erasure import on_erasure

        register_domain(ASSISTANT)
        set_tool_source(tool_names)
        on_firing(deliver)
        on_end(continue_performance)
        on_end(schedule_extraction)
        on_end(schedule_nap)
        meter_embeddings(embedding_meter)
        on_erasure(erase_from_conversations)
        on_erasure(clear_on_erasure)
        register_configured()
