from agents.models.blocks import PromptBlock
from agents.models.calls import ModelCall
from agents.models.playbooks import Performance, PerformanceStep, Playbook
from agents.models.runs import (
    ACTIVE,
    WORKING,
    AttachedFile,
    Conversation,
    Exchange,
    Run,
    RunEvent,
    RunPause,
    Status,
)

__all__ = [
    "ACTIVE",
    "WORKING",
    "AttachedFile",
    "Conversation",
    "Exchange",
    "ModelCall",
    "Performance",
    "PerformanceStep",
    "Playbook",
    "PromptBlock",
    "Run",
    "RunEvent",
    "RunPause",
    "Status",
]
