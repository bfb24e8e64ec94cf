from memory.embedding.protocol import EmbedderDown
from memory.recall import recall
from memory.writing import write_memories


class Down:
    name = "down"

    def embed(self, texts):
        raise EmbedderDown("It is down.")


def write(scope, *drafts, **options):
    return [each.memory for each in write_memories(scope, drafts, **options)]


def found(scope, query, **options):
    return [each.memory.content for each in recall(scope, query, **options)]
