from argparse import ArgumentParser
from typing import Any

from tenants.keys import create_key
from tenants.management.base import ProductCommand
from tenants.models import Role
from tenants.provisioning import tenant_by_slug
from tenants.scope import Scope


class Command(ProductCommand):
    help = "Make an API key for a tenant."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--tenant", required=True, metavar="SLUG")
        parser.add_argument(
            "--role", required=True, choices=[Role.ADMIN.value, Role.CUSTOMER.value]
        )
        parser.add_argument("--name", default="", help="What will use it")
        parser.add_argument("--json", action="store_true", help="Print one JSON object")

    def handle(self, *args: Any, **options: Any) -> None:
        scope = Scope(tenant_by_slug(options["tenant"]).id)
        secret = create_key(scope, role=options["role"], name=options["name"])
        if options["json"]:
            self.write_json({"api_key": secret})
        else:
            self.stdout.write(f"API key: {secret}\nKeep it now: it cannot be shown again.")
