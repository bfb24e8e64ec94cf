import json
from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.core.management import CommandError

from memory.corpus import redactor_for, scrubbed_episodes
from tenants.management.base import ProductCommand
from tenants.private_files import open_output
from tenants.provisioning import tenant_by_slug
from tenants.scope import Scope

LIMITS = (
    "It cannot find names that the tenant does not know, street addresses, dates of birth, numbers "
    "in words, or what identifies someone by description. Read the result before you share it."
)


class Command(ProductCommand):
    help = f"Write a tenant's episodes as JSON Lines, with personal data redacted. {LIMITS}"

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--tenant", metavar="SLUG", required=True)
        parser.add_argument("--output", type=Path, metavar="FILE", help="A new file to write to")
        parser.add_argument("--json", action="store_true", help="With --output: the counts as JSON")

    def handle(self, *args: Any, **options: Any) -> None:
        if options["json"] and not options["output"]:
            raise CommandError("--json needs --output, as the episodes take standard output.")
        scope = Scope(tenant_by_slug(options["tenant"]).pk)
        redactor, episodes = redactor_for(scope), 0
        with open_output(options["output"], self.stdout) as write:
            for episode in scrubbed_episodes(scope, redactor):
                write(f"{json.dumps(episode)}\n")
                episodes += 1
        counts = dict(sorted(redactor.counts.items()))
        if options["json"]:
            self.write_json({"episodes": episodes, "redacted": counts})
            return
        found = ", ".join(f"{kind} {count:,}" for kind, count in counts.items()) or "nothing"
        self.stderr.write(f"Episodes: {episodes:,}. Redacted: {found}.\n{LIMITS}", style_func=str)
