from django.apps import AppConfig


class StoreCopilotConfig(AppConfig):
    name = "store_copilot"

    def ready(self) -> None:
        from agents.domains import register_domain
        from store_copilot.domain import STORE

        register_domain(STORE)
