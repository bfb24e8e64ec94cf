from argparse import ArgumentParser
from typing import Any

from django.core.management import CommandError
from tqdm import tqdm

from memory.index.embedding import configured_embedder
from memory.index.reembed import reembed
from tenants.management.base import ProductCommand
from tenants.models import Tenant
from tenants.scope import Scope


class Command(ProductCommand):
    help = "Move memories to the model that SYMFONIC_EMBEDDER names. A rerun resumes."

    def add_arguments(self, parser: ArgumentParser) -> None:
        self.add_tenant_choice(parser)

    def handle(self, *args: Any, **options: Any) -> None:
        if refused := sum(self._move(tenant) for tenant in self.chosen_tenants(options)):
            raise CommandError(
                f"The embedder refused {refused:,} memories. They will be tried again."
            )

    def _move(self, tenant: Tenant) -> int:
        scope = Scope(tenant.id)
        embedder = configured_embedder(scope)
        with tqdm(desc=tenant.slug, unit=" memories", leave=False, disable=None) as bar:

            def show(done: int, total: int) -> None:
                bar.total = total
                bar.update(done - bar.n)

            moved, refused = reembed(scope, embedder=embedder, progress=show)
        self.stdout.write(f"{tenant.slug}: {moved:,} memories moved to {embedder.name}.")
        return refused
