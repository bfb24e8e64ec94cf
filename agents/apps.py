from django.apps import AppConfig


class AgentsConfig(AppConfig):
    name = "agents"

    def ready(self) -> None:
        from agents.assistant import ASSISTANT
        from agents.domains import register_domain

        register_domain(ASSISTANT)
