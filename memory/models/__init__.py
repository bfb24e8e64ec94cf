from memory.models.documents import Document
from memory.models.graph import Author, Link, Source
from memory.models.index import Embedding, Posting, Sketch, Trait, Wording
from memory.models.memory import PASSAGE, Hidden, Kind, Layer, Memory, Origin
from memory.models.reminders import Delivery, ReminderStatus, Schedule
from memory.models.reports import (
    Action,
    Change,
    PhaseResult,
    PhaseStatus,
    Report,
    ReportStatus,
    Trigger,
    Watermark,
)
from memory.models.review import Reviewed, ReviewStatus
from memory.models.skills import SkillVersion

__all__ = [
    "PASSAGE",
    "Action",
    "Author",
    "Change",
    "Delivery",
    "Document",
    "Embedding",
    "Hidden",
    "Kind",
    "Layer",
    "Link",
    "Memory",
    "Origin",
    "PhaseResult",
    "PhaseStatus",
    "Posting",
    "ReminderStatus",
    "Report",
    "ReportStatus",
    "ReviewStatus",
    "Reviewed",
    "Schedule",
    "Sketch",
    "SkillVersion",
    "Source",
    "Trait",
    "Trigger",
    "Watermark",
    "Wording",
]
