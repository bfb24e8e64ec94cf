from agents.models.batches import MessageBatch
from agents.models.blocks import PromptBlock
from agents.models.calls import ModelCall
from agents.models.connections import ModelConnection
from agents.models.evaluations import CaseResult, Evaluation, SavedCase
from agents.models.playbooks import Performance, PerformanceStep, Playbook
from agents.models.runs import (
    ACTIVE,
    WORKING,
    Approval,
    AttachedFile,
    Conversation,
    Exchange,
    Rating,
    Run,
    RunEvent,
    RunPause,
    Status,
)

__all__ = [
    "ACTIVE",
    "WORKING",
    "Approval",
    "AttachedFile",
    "CaseResult",
    "Conversation",
    "Evaluation",
    "Exchange",
    "MessageBatch",
    "ModelCall",
    "ModelConnection",
    "Performance",
    "PerformanceStep",
    "Playbook",
    "PromptBlock",
    "Rating",
    "Run",
    "RunEvent",
    "RunPause",
    "SavedCase",
    "Status",
]
