from argparse import ArgumentParser
from typing import Any

from tenants.management.base import ProductCommand
from tenants.privacy.erasure import erase_data
from tenants.provisioning import tenant_by_slug
from tenants.scope import Scope


class Command(ProductCommand):
    help = "Erase one person, or all of a tenant's data. This cannot be undone."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--tenant", metavar="SLUG", required=True)
        parser.add_argument("--user-id", help="One person's data, and not the whole tenant's")
        parser.add_argument("--confirmation", metavar="DELETE-SLUG", default="")
        parser.add_argument("--json", action="store_true", help="The counts as one JSON object")

    def handle(self, *args: Any, **options: Any) -> None:
        scope = Scope(tenant_by_slug(options["tenant"]).pk)
        erased = erase_data(
            scope, user_id=options["user_id"], confirmation=options["confirmation"]
        ).summary()
        if options["json"]:
            self.write_json(erased.model_dump())
            return
        for outcome, counts in (("deleted", erased.counts), ("detached", erased.detached)):
            for table, count in counts.items():
                self.stdout.write(f"{table:32}{count:12,} {outcome}")
        self.stdout.write(f"Erased: {erased.user_id or f'the data of {scope.tenant.slug}'}.")
