"""Governance: the checks around a turn, in one fixed order. docs/python.md explains each."""

from agents.capabilities.governance.critic import Critic
from agents.capabilities.governance.guardrails import Guardrail
from agents.capabilities.governance.intent import classify
from agents.capabilities.governance.pipeline import governed
from agents.capabilities.governance.seams import Seams
from agents.capabilities.governance.selection import Selection

__all__ = ["Critic", "Guardrail", "Seams", "Selection", "classify", "governed"]
