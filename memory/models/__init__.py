from memory.models.graph import Link, Source
from memory.models.index import Embedding, Posting, Sketch, Wording
from memory.models.memory import Hidden, Kind, Layer, Memory, Origin
from memory.models.reminders import Delivery, ReminderStatus, Schedule
from memory.models.skills import SkillStatus, SkillVersion

__all__ = [
    "Delivery",
    "Embedding",
    "Hidden",
    "Kind",
    "Layer",
    "Link",
    "Memory",
    "Origin",
    "Posting",
    "ReminderStatus",
    "Schedule",
    "Sketch",
    "SkillStatus",
    "SkillVersion",
    "Source",
    "Wording",
]
