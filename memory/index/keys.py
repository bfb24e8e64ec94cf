"""The hashed keys of index rows.

Each includes the tenant and the owner, so that a search reads only rows that its person may see,
and takes no longer for other people's. Changing one means indexing every memory again.
"""

from hashlib import blake2b
from uuid import UUID

from memory.text.dates.periods import Span
from memory.text.words import MAX_NAME_UNITS

Owner = tuple[UUID, UUID | None]  # A tenant, and a person or none.

# A memory's pool is its layer or one of these. Each pool has its own share of the candidates.
FILLER = "filler"  # An episode that only asks, or that the assistant said.
ENTITY = "entity"
OVERVIEW = "overview"  # Summaries labelled META:, which are searched only when one is asked for.
META = "META:"
SPEAKER = "speaker"  # No memory is in it: speakers' names are indexed there.
ALL = "all"  # Nor in this: every passage but fillers has one posting there, to be counted.


def partition_key(owner: Owner, pool: str, model: str, dimensions: int) -> int:
    return digest(f"{_prefix(owner, pool)}/{dimensions}/{model}")


def term_key(owner: Owner, pool: str, term: str) -> int:
    return digest(f"{_prefix(owner, pool)}/{term}")


def owner_key(owner: Owner) -> int:
    return digest(_prefix(owner, ALL))


def name_term(units: list[str]) -> str:
    return " ".join(units[:MAX_NAME_UNITS])


def month_terms(span: Span) -> list[str]:
    """Terms that no text can hold, for the months of a span."""
    first, last = (day.year * 12 + day.month for day in span)
    return [f"month {month}" for month in range(first, last + 1)]


def digest(text: str) -> int:
    return int.from_bytes(blake2b(text.encode(), digest_size=8).digest(), signed=True)


def _prefix(owner: Owner, pool: str) -> str:
    tenant, person = owner
    return f"{tenant.int:x}/{person.int if person else 0:x}/{pool}"
