"""The base class of the management commands."""

import json
from argparse import ArgumentParser
from typing import Any

from django.core.management import BaseCommand, CommandError
from django.core.serializers.json import DjangoJSONEncoder

from tenants.errors import Refusal
from tenants.models import Tenant
from tenants.provisioning import tenant_by_slug


class ProductCommand(BaseCommand):
    """A refusal becomes one line and a non-zero exit."""

    requires_system_checks = []

    def execute(self, *args: Any, **options: Any) -> str | None:
        try:
            return super().execute(*args, **options)
        except Refusal as refusal:
            raise CommandError(str(refusal)) from refusal

    def add_tenant_choice(self, parser: ArgumentParser) -> None:
        which = parser.add_mutually_exclusive_group(required=True)
        which.add_argument("--tenant", metavar="SLUG", help="One tenant")
        which.add_argument("--all", action="store_true", help="Every tenant, one after another")

    def chosen_tenants(self, options: dict[str, Any]) -> list[Tenant]:
        if options["all"]:
            return list(Tenant.without_sandboxes().order_by("slug"))
        return [tenant_by_slug(options["tenant"])]

    def write_json(self, value: dict[str, Any]) -> None:
        self.stdout.write(json.dumps(value, cls=DjangoJSONEncoder))
