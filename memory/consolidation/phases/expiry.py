"""Deletes working notes that have expired."""

from memory.consolidation.phase import Batches, Context
from memory.consolidation.proposals import Drop
from memory.models import Layer


def working_ttl(context: Context) -> Batches:
    expired = context.memories.filter(layer=Layer.WORKING, valid_to__lte=context.now)
    for notes in context.batches(expired):
        yield [Drop(note, reason="It has expired.") for note in notes]
