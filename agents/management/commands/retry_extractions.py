from argparse import ArgumentParser
from typing import Any

from agents.worker.extraction import retry_failed_extractions
from agents.worker.message_batches import retry_failed_batches
from tenants.management.base import ProductCommand
from tenants.scope import Scope


class Command(ProductCommand):
    help = "Queue again the messages from which no facts could be extracted."

    def add_arguments(self, parser: ArgumentParser) -> None:
        self.add_tenant_choice(parser)

    def handle(self, *args: Any, **options: Any) -> None:
        for tenant in self.chosen_tenants(options):
            scope = Scope(tenant.pk)
            count = retry_failed_extractions(scope) + retry_failed_batches(scope)
            self.stdout.write(f"{tenant.slug}: {count:,} queued for the background worker.")
