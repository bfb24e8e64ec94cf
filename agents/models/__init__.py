from agents.models.calls import ModelCall
from agents.models.runs import ACTIVE, WORKING, Conversation, Run, RunEvent, RunPause, Status

__all__ = [
    "ACTIVE",
    "WORKING",
    "Conversation",
    "ModelCall",
    "Run",
    "RunEvent",
    "RunPause",
    "Status",
]
