"""Playbooks: plans that are compiled, approved, performed and compared.

These names are the pure core, which has no Django and no clock. The modules beside it join it to
runs, pages and the admin.
"""

from agents.scores.divergence import BeatDifference, Divergence, detect_divergence
from agents.scores.engine import EngineState, advance, create_engine, replay
from agents.scores.legality import beat_legality, is_legal_beat, pair_legality
from agents.scores.patterns import Pattern, PatternBeat
from agents.scores.performances import (
    BeatResult,
    Cue,
    Performance,
    PerformedBeat,
    PerformedVoice,
    Verdict,
    perform_score,
    scaffold_performance,
)
from agents.scores.score import (
    Beat,
    Score,
    Voice,
    compile_score,
    fingerprint_problem,
    parse_algorithm,
    validate_score_shape,
)
from agents.scores.values import (
    IllegalBeatError,
    MissingContextError,
    PlaybookError,
    ShapeError,
    WrongResolutionError,
)

__all__ = [
    "Beat",
    "BeatDifference",
    "BeatResult",
    "Cue",
    "Divergence",
    "EngineState",
    "IllegalBeatError",
    "MissingContextError",
    "Pattern",
    "PatternBeat",
    "Performance",
    "PerformedBeat",
    "PerformedVoice",
    "PlaybookError",
    "Score",
    "ShapeError",
    "Verdict",
    "Voice",
    "WrongResolutionError",
    "advance",
    "beat_legality",
    "compile_score",
    "create_engine",
    "detect_divergence",
    "fingerprint_problem",
    "is_legal_beat",
    "pair_legality",
    "parse_algorithm",
    "perform_score",
    "replay",
    "scaffold_performance",
    "validate_score_shape",
]
