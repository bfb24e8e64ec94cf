"""Maps any model's cosines to the local model's scale, on which recall was tuned."""

from dataclasses import dataclass

import numpy as np

from memory.index.embedding import Embedder, LocalEmbedder, checked_vectors

CALIBRATION_PAIRS = {
    "Who repairs the boiler?": "A plumber from the village services our heating every autumn.",
    "What pet does she have?": "She adopted a grey kitten from the shelter.",
    "When is the invoice due?": "The bill must be paid within thirty days.",
    "Which sport does he play?": "He joined a tennis club and has a match on Saturday.",
    "Where did they go on holiday?": "They spent a fortnight on a beach in Greece.",
    "What should I cook for dinner?": "My favourite meal is mushroom risotto.",
    "Why is the website slow?": "The server runs out of memory under heavy traffic.",
    "What instrument is she learning?": "She has piano lessons twice a week.",
}
LOCAL_UNRELATED, LOCAL_RELATED = 0.07, 0.50  # What `anchor_cosines` gives for the local model.


@dataclass(frozen=True)
class Scale:
    slope: float = 1
    offset: float = 0

    def __call__(self, cosine: float) -> float:
        return max(-1.0, min(1.0, self.slope * cosine + self.offset))


_scales = {LocalEmbedder.name: Scale()}


def scale_of(embedder: Embedder) -> Scale:
    """The model's scale. It costs one embedding call for each model and process."""
    if embedder.name not in _scales:
        unrelated, related = anchor_cosines(embedder)
        scale = Scale()
        if related - unrelated > 0.02:  # Otherwise the pairs say nothing about this model.
            slope = (LOCAL_RELATED - LOCAL_UNRELATED) / (related - unrelated)
            scale = Scale(slope, LOCAL_UNRELATED - slope * unrelated)
        _scales[embedder.name] = scale
    return _scales[embedder.name]


def anchor_cosines(embedder: Embedder) -> tuple[float, float]:
    """The mean cosine of a question with the others' answers, and with its own."""
    questions, answers = np.split(
        checked_vectors(embedder, [*CALIBRATION_PAIRS, *CALIBRATION_PAIRS.values()]), 2
    )
    cosines, own = questions @ answers.T, np.eye(len(CALIBRATION_PAIRS), dtype=bool)
    return float(cosines[~own].mean()), float(cosines[own].mean())
