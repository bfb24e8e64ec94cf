from argparse import ArgumentParser
from typing import Any

from django.core.management import CommandError
from tqdm import tqdm

from memory.embedding import configured_embedder
from memory.reembedding import reembed
from tenants.commands import ProductCommand
from tenants.models import Tenant
from tenants.provisioning import tenant_by_slug
from tenants.scope import Scope


class Command(ProductCommand):
    help = "Move memories to the model that SYMFONIC_EMBEDDER names. A rerun resumes."

    def add_arguments(self, parser: ArgumentParser) -> None:
        which = parser.add_mutually_exclusive_group(required=True)
        which.add_argument("--tenant", metavar="SLUG", help="One tenant's memories")
        which.add_argument("--all", action="store_true", help="Every tenant's")

    def handle(self, *args: Any, **options: Any) -> None:
        everyone = Tenant.objects.order_by("slug")
        tenants = list(everyone) if options["all"] else [tenant_by_slug(options["tenant"])]
        if refused := sum(self._move(tenant) for tenant in tenants):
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
