from memory.index.embedding import EmbedderDown
from memory.recall.search import recall
from memory.store.writes import write_memories


class Down:
    name = "down"

    def embed(self, texts):
        raise EmbedderDown("It is down.")


def write(scope, *drafts, **options):
    return [each.memory for each in write_memories(scope, drafts, **options)]


def found(scope, query, **options):
    return [each.memory.content for each in recall(scope, query, **options)]
