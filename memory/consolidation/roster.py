"""The phases of a full run, in their order."""

from memory.consolidation.phase import Phase
from memory.consolidation.phases.association import cooccurrence, synthetic_links
from memory.consolidation.phases.expiry import working_ttl
from memory.consolidation.phases.importance import decay_importance, prune_orphans, strengthen

# Facts are merged before they are linked, and decay before they are pruned and clustered.
ROSTER: tuple[Phase, ...] = (
    working_ttl,
    strengthen,
    # soul_corrections, merge_duplicates, entity_linking, tag_risk, pending_edges
    cooccurrence,
    synthetic_links,
    decay_importance,
    prune_orphans,
    # meta_nodes, episodic_summary, reflection, procedural_promotion
)

# Those of a quick nap.
QUICK = frozenset({"strengthen", "soul_corrections", "episodic_summary"})
