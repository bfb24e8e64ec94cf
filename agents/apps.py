from django.apps import AppConfig


class AgentsConfig(AppConfig):
    name = "agents"

    def ready(self) -> None:
        from agents.assistant import ASSISTANT
        from agents.domains import register_domain
        from agents.inbox.deliveries import deliver
        from memory.firing import on_firing

        register_domain(ASSISTANT)
        on_firing(deliver)
