from weakref import WeakValueDictionary

from memory.index.embedding import EmbedderDown
from memory.index.partitions import load_partitions
from memory.models import Sketch
from memory.recall.search import recall
from memory.store.writes import write_memories
from tenants.scope import scoped


class Down:
    name = "down"

    def embed(self, texts):
        raise EmbedderDown("It is down.")


def write(scope, *drafts, **options):
    return [each.memory for each in write_memories(scope, drafts, **options)]


def found(scope, query, **options):
    return [each.memory.content for each in recall(scope, query, **options)]


def cached_partitions(scope):
    """The tenant's index partitions, each for only as long as this process's cache holds it."""
    with scoped(scope):
        keys = set(Sketch.objects.values_list("shelf", flat=True))
        assert keys
        return WeakValueDictionary(load_partitions(keys))
