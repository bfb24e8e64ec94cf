from agents.models.attachments import AttachedFile
from agents.models.blocks import PromptBlock
from agents.models.calls import ModelCall
from agents.models.runs import ACTIVE, WORKING, Conversation, Run, RunEvent, RunPause, Status

__all__ = [
    "ACTIVE",
    "WORKING",
    "AttachedFile",
    "Conversation",
    "ModelCall",
    "PromptBlock",
    "Run",
    "RunEvent",
    "RunPause",
    "Status",
]
