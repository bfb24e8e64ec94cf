"""What a phase may ask for. A `reason` is one short sentence with none of a memory's words."""

from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any
from uuid import UUID

from memory.models import Memory
from memory.store.writes import Draft


@dataclass(frozen=True, eq=False)
class Create:
    """A memory of origin `derived`, with the draft's `sources`.

    Give the draft a `person_id`, or it is shared. Only a skill may be shared while a source is
    private. A fact, entity or skill that is known already stands for it, and gains the sources.
    """

    draft: Draft
    _: KW_ONLY
    reason: str


# A row as it was read, its id, or a memory that the same batch creates.
MemoryRef = Memory | UUID | Create


@dataclass(frozen=True)
class Update:
    """New values for fields of a row that was read whole. See `validation.CHANGEABLE`."""

    memory: Memory
    fields: Mapping[str, Any]
    _: KW_ONLY
    reason: str


@dataclass(frozen=True)
class Connect:
    """A link of origin `derived`, unless it exists. It holds as long as its `fact`, if any."""

    source: MemoryRef
    target: MemoryRef
    relation: str
    _: KW_ONLY
    reason: str
    weight: float = 1
    fact: MemoryRef | None = None


@dataclass(frozen=True)
class AddSource:
    """`memory` is shared, or has the owner of any private `evidence`."""

    memory: MemoryRef
    evidence: MemoryRef
    _: KW_ONLY
    reason: str


@dataclass(frozen=True)
class Drop:
    """Delete a note that has expired. Nothing else is ever deleted."""

    memory: Memory
    _: KW_ONLY
    reason: str


Step = Create | Update | Connect | AddSource | Drop


@dataclass(frozen=True)
class Together:
    """All or none, as for a merge. Once one of its memories is forgotten, its updates stay."""

    steps: Sequence[Step]


Proposal = Step | Together
