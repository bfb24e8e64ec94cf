"""A Deep Sleep report in plain words: its phases, its summary, and each change."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from django.db.models import Case, Count, Q, QuerySet, When
from django.utils.text import get_text_list

from memory.consolidation.phase import NEGATIVE, PROFILE_FIELD
from memory.models import Action, Change, Hidden, PhaseStatus, Report, ReportStatus
from memory.store.links import MENTIONS, MERGED_INTO
from tenants.admin.display import counted, humanize, when

PHASE_NAMES = {
    "working_ttl": "Clear out old notes",
    "strengthen": "Raise what is often recalled",
    "soul_corrections": "Tidy people’s profiles",
    "merge_duplicates": "Merge duplicates",
    "entity_linking": "Find names",
    "tag_risk": "Flag trouble",
    "pending_edges": "Connect names",
    "cooccurrence": "Connect facts of the same time",
    "synthetic_links": "Connect facts told together",
    "decay_importance": "Lower what lies unused",
    "prune_orphans": "Archive minor memories",
    "meta_nodes": "Write overviews",
    "episodic_summary": "Summarise conversations",
    "reflection": "Learn from mistakes",
    "procedural_promotion": "Draft skills",
}


@dataclass(frozen=True)
class Finding:
    """A kind of change that a person would want to know of. All others are bookkeeping."""

    matches: Q
    verb: str  # As in "It would draft", and with `done`, "It drafted".
    done: str
    noun: str
    needs_a_look: str = ""


def _made(phase: str) -> Q:
    return Q(phase=phase, action=Action.CREATE)


def _archived(phase: str) -> Q:
    return Q(phase=phase, after__contains={"hidden": Hidden.ARCHIVED})


# What matters most comes first.
FINDINGS = (
    Finding(_made("procedural_promotion"), "draft", "drafted", "skill", "the drafted skills"),
    Finding(
        Q(phase="tag_risk", after__contains={"metadata": {NEGATIVE: True}}),
        "flag",
        "flagged",
        "sign of trouble",
        "the signs of trouble",
    ),
    Finding(_archived("merge_duplicates"), "merge", "merged", "duplicate", "the merges"),
    Finding(_archived("prune_orphans"), "archive", "archived", "minor memory", "what was archived"),
    Finding(_made("reflection"), "draw", "drew", "lesson", "the lessons"),
    Finding(
        Q(phase="soul_corrections", after__contains={"label": ""}),
        "take off profiles",
        "took off profiles",
        "minor fact",
    ),
    Finding(_made("episodic_summary") | _made("meta_nodes"), "write", "wrote", "summary"),
    Finding(
        ~Q(phase__in=PHASE_NAMES) & Q(action__in=[Action.CREATE, Action.UPDATE]),
        "make",
        "made",
        "other change",
    ),
)
_HIDDEN_WORDS = {"": "Recalled", Hidden.ARCHIVED: "Archived, so not recalled"}
_FIELD_NAMES = {
    "content": "Words",
    "label": "Label",
    "importance": "Importance",
    "hidden": "State",
    "occurred_at": "True from",
    "valid_to": "True until",
}
_METADATA_NAMES = {NEGATIVE: "Flagged as trouble", PROFILE_FIELD: "Profile field"}


def phase_name(phase: str) -> str:
    return PHASE_NAMES.get(phase) or humanize(phase)


def ranked(journal: QuerySet[Change]) -> QuerySet[Any]:
    """`rank` is the place of an entry's finding, and null for bookkeeping."""
    return journal.annotate(rank=Case(*(When(x.matches, then=n) for n, x in enumerate(FINDINGS))))


def summarise(report: Report) -> list[str]:
    """A few sentences on what changed, and on what deserves a look."""
    counts = dict(ranked(report.journal.all()).values_list("rank").annotate(Count("pk")))
    chores, found = counts.pop(None, 0), [(FINDINGS[n], counts[n]) for n in sorted(counts)]
    lead = "This run would" if report.dry_run else "This run"
    acts = [f"{x.verb if report.dry_run else x.done} {_counted(n, x.noun)}" for x, n in found]
    sentences = [f"{lead} {get_text_list(acts, 'and')}."] if acts else []
    if chores:
        does = "would make" if report.dry_run else "made"
        start = "It also" if acts else "This run only"
        sentences.append(f"{start} {does} {counted(chores, 'small change')} of bookkeeping.")
    if not sentences:
        is_forgotten = "What it changed has since been forgotten."
        sentences.append(is_forgotten if report.changes else "There was nothing to change.")
    if failed := [
        phase_name(x.name) for x in report.phases.all() if x.status == PhaseStatus.FAILED
    ]:
        sentences.append(f"These steps failed, and the next run tries again: {', '.join(failed)}.")
    if report.status == ReportStatus.UNDONE:
        return [*sentences, "It has been undone."]
    if looks := [x.needs_a_look for x, _ in found if x.needs_a_look]:
        return [*sentences, f"Have a look at {get_text_list(looks, 'and')}."]
    return sentences if failed else [*sentences, "Nothing needs your attention."]


def describe(entry: Change) -> str:
    """What was done to the memory. For a link or a source, the other memory's words follow."""
    if entry.action == Action.LINK:
        relation = entry.after["relation"]
        known = {MERGED_INTO: "Merged into", MENTIONS: "Mentions"}
        return known.get(relation) or f"Linked ({relation.replace('_', ' ').lower()}) to"
    if entry.action == Action.CREATE:
        kind = entry.after.get("kind", "memory")
        return f"New {'name' if kind == 'entity' else kind}"
    return {Action.SOURCE: "Also rests on", Action.DROP: "Deleted"}.get(Action(entry.action), "")


def before_and_after(entry: Change) -> list[tuple[str, str, str]]:
    """The name of each thing that an update changed, with both values. Counters are left out."""
    if entry.action != Action.UPDATE:
        return []
    rows = [
        (label, _in_words(name, entry.before[name]), _in_words(name, entry.after[name]))
        for name, label in _FIELD_NAMES.items()
        if name in entry.after and not (name == "valid_to" and "hidden" in entry.after)
    ]
    old, new = (side.get("metadata", {}) for side in (entry.before, entry.after))
    rows += [
        (
            _METADATA_NAMES.get(key) or humanize(key),
            _in_words(key, old.get(key)),
            _in_words(key, new.get(key)),
        )
        for key in old | new
    ]
    return [(label, old, new) for label, old, new in rows if old != new]


def _in_words(name: str, value: Any) -> str:
    if name == "hidden":
        return _HIDDEN_WORDS.get(value, humanize(value))
    if isinstance(value, bool) or name == NEGATIVE:
        return "Yes" if value else "No"
    if value in (None, "", {}, []):
        return "None"
    if name.endswith(("_at", "_to")):
        with suppress(TypeError, ValueError):
            return when(datetime.fromisoformat(value))
    if isinstance(value, Mapping | list):
        return counted(len(value), "entry")
    return f"{value:g}" if isinstance(value, float) else str(value)


def _counted(count: int, noun: str) -> str:
    head, of, rest = noun.partition(" of ")
    return f"{counted(count, head)}{of}{rest}"
