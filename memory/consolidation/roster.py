"""The phases of a full run in their order, and those of a quick nap."""

from memory.consolidation.phase import Phase
from memory.consolidation.phases.association import cooccurrence, synthetic_links
from memory.consolidation.phases.clusters import meta_nodes
from memory.consolidation.phases.duplicates import merge_duplicates
from memory.consolidation.phases.edges import pending_edges
from memory.consolidation.phases.entities import entity_linking
from memory.consolidation.phases.episodes import episodic_summary
from memory.consolidation.phases.expiry import working_ttl
from memory.consolidation.phases.importance import decay_importance, prune_orphans, strengthen
from memory.consolidation.phases.profile import soul_corrections
from memory.consolidation.phases.reflection import reflection
from memory.consolidation.phases.risk import tag_risk
from memory.consolidation.phases.skill_promotion import procedural_promotion

# Facts are merged before they are linked, and decay before they are pruned and clustered.
ALL_PHASES: tuple[Phase, ...] = (
    working_ttl,
    strengthen,
    soul_corrections,
    merge_duplicates,
    entity_linking,
    tag_risk,
    pending_edges,
    cooccurrence,
    synthetic_links,
    decay_importance,
    prune_orphans,
    meta_nodes,
    episodic_summary,
    reflection,
    procedural_promotion,
)

# Those of a quick nap.
QUICK = frozenset({"strengthen", "soul_corrections", "episodic_summary"})
