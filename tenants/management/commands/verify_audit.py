from typing import Any

from django.core.management import CommandError, CommandParser

from tenants.audit import ChainHead, verify_chain
from tenants.management.base import ProductCommand
from tenants.models import Tenant
from tenants.scope import Scope


class Command(ProductCommand):
    help = "Check that an audit log is whole, and print its head."

    def add_arguments(self, parser: CommandParser) -> None:
        self.add_tenant_choice(parser)
        parser.add_argument("--head", help="A head printed earlier, which the chain must hold")
        parser.add_argument("--json", action="store_true")

    def handle(self, *args: Any, **options: Any) -> None:
        earlier = None if options["head"] is None else ChainHead.parse(options["head"])
        if earlier and options["all"]:
            raise CommandError("A head belongs to one tenant. Use --head with --tenant.")
        results = [_verify(tenant, earlier) for tenant in self.chosen_tenants(options)]
        faults = [f"{each['tenant']}: {each['fault']}" for each in results if not each["ok"]]
        if options["json"]:
            self.write_json(
                {"ok": not faults, "tenants": results} if options["all"] else results[0]
            )
        else:
            for each in results:
                state = "whole. Head" if each["ok"] else "broken. Last sound entry"
                self.stdout.write(f"{each['tenant']}: {state}: {each['head'] or 'none'}")
        if faults:
            raise CommandError(" ".join(faults))


def _verify(tenant: Tenant, earlier: ChainHead | None) -> dict[str, Any]:
    verdict = verify_chain(Scope(tenant.pk), earlier=earlier)
    return {
        "tenant": tenant.slug,
        "ok": verdict.fault is None,
        "entries": verdict.head.sequence if verdict.head else 0,
        "head": verdict.head and str(verdict.head),
        "broken_at": verdict.broken_at,
        "fault": verdict.fault,
    }
