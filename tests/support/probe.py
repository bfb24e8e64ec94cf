"""The `probe` domain: tools that a test can hold, fail and count, also inside a real worker.

In the `team` domain a child has them. The `support` domain adds a refund, for customers.
"""

import os
import time
from pathlib import Path

from django.apps import AppConfig
from django.db import connection


class Gate:
    """Holds a tool, in whatever process, until the test opens it."""

    def __init__(self, name):
        self.name = name
        self.folder = Path(os.environ["SYMFONIC_TEST_HOME"]) / "gates" / name
        self.folder.mkdir(parents=True, exist_ok=True)

    @property
    def arrivals(self):
        return len(list(self.folder.glob("arrival-*")))

    def open(self):
        (self.folder / "open").touch()

    def pass_through(self):
        (self.folder / f"arrival-{time.time_ns()}").touch()
        give_up = time.monotonic() + 120
        while not (self.folder / "open").exists() and time.monotonic() < give_up:
            time.sleep(0.02)


class ProbeConfig(AppConfig):
    name = "tests.support"
    label = "probe"

    def ready(self):
        from agents import Given, tool
        from agents.capabilities.asking import AskUser
        from agents.capabilities.delegation import Child
        from agents.capabilities.documents import Documents
        from agents.domains import Domain, register_domain
        from agents.prompts.proposing import ProposingBlocks
        from tenants.audit import audit
        from tenants.scope import Scope

        @tool(effect="read")
        def slow_read(gate: str):
            """Read something, slowly."""
            Gate(gate).pass_through()
            return "It was read."

        @tool(effect="external")
        def send_letter(gate: str):
            """Write to the world outside."""
            Gate(gate).pass_through()
            return "It was sent."

        @tool(effect="database")
        def slow_write(scope: Given[Scope], gate: str, fail: bool = False):
            """Write a row, and then wait before the commit."""
            audit(scope, "probe.written")
            Gate(gate).pass_through()
            connection.cursor().execute("SELECT 1")  # The tool itself meets a lost connection.
            if fail:
                raise RuntimeError("The write went wrong.")
            return "It was written."

        @tool(effect="database", approval=True, scope="internal")
        def guarded_write(scope: Given[Scope], amount: int):
            """Write a row, with approval."""
            audit(scope, "probe.written", amount=amount)
            return f"{amount} was written."

        @tool(effect="database", approval=True, scope="admin")
        def admin_write(scope: Given[Scope]):
            """Write a row that only an admin may."""
            audit(scope, "probe.written")
            return "It was written."

        @tool(effect="database", examples=["Refund order {order}"])
        def refund(scope: Given[Scope], order: int):
            """Refund an order."""
            audit(scope, "probe.written", order=order)
            return f"Order {order} is refunded."

        tools = [slow_read, send_letter, slow_write, guarded_write, admin_write]
        register_domain(Domain("probe", "Probe", lambda tenant: "You are a probe.", tools=tools))
        register_domain(
            Domain(
                "team",
                "Team",
                lambda tenant: "You lead a team.",
                capabilities=lambda scope: [AskUser(), ProposingBlocks(scope)],
                children=lambda scope: [Child("clerk", "Keeps the books.", tools=tools)],
            )
        )
        register_domain(
            Domain(
                "support",
                "Support",
                lambda tenant: "You help customers.",
                tools=[*tools, refund],
                capabilities=lambda scope: [AskUser(), Documents(scope)],
                children=lambda scope: [Child("clerk", "Keeps the books.", tools=[refund])],
                shared_labels=["POLICY"],
            )
        )
