from django.apps import AppConfig


class StoreCopilotConfig(AppConfig):
    name = "store_copilot"

    def ready(self) -> None:
        from agents.domains import register_domain
        from agents.inbox.reports import register_report
        from store_copilot import alerts, briefing
        from store_copilot.domain import STORE

        register_domain(STORE)
        register_report(alerts.BRIEFING_REPORT, briefing.morning_text)
        register_report(alerts.LOW_STOCK_REPORT, briefing.low_stock_text)
