from typing import Any

from django.conf import settings

from memory.index.embedding import default_embedder
from tenants.management.base import ProductCommand


class Command(ProductCommand):
    help = "Download the embedding model now, so that the first turn does not wait for it."

    def handle(self, *args: Any, **options: Any) -> None:
        default_embedder().embed(["Ready."])
        self.stdout.write(f"The embedding model is in {settings.SYMFONIC_MODEL_CACHE}.")
