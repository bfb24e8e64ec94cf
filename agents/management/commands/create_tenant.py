import secrets
from argparse import ArgumentParser
from typing import Any

from django.core.exceptions import ValidationError
from django.db import transaction

from agents.domains import get_domain
from tenants.errors import Invalid
from tenants.keys import create_key
from tenants.management.base import ProductCommand
from tenants.members import add_member
from tenants.models import Role, Tenant
from tenants.provisioning import create_tenant
from tenants.scope import Scope
from tenants.users import USERNAME_FIELD, User, user_named


class Command(ProductCommand):
    help = "Make an empty tenant, and an API key with the admin role."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("slug")
        parser.add_argument("--name", help="Shown in the pages. Default: made from the slug.")
        parser.add_argument(
            "--domain", default="store", help="store (default), assistant, or your own"
        )
        parser.add_argument("--timezone", default="UTC", help="Such as Europe/London")
        parser.add_argument("--currency", default="USD", help="Such as GBP")
        parser.add_argument(
            "--owner",
            metavar="USERNAME",
            help="Who may sign in as its owner. A new user gets a generated password.",
        )
        parser.add_argument("--json", action="store_true", help="Print one JSON object")

    def handle(self, *args: Any, **options: Any) -> None:
        get_domain(options["domain"])
        fields = {
            name: options[name] for name in ("slug", "name", "domain", "timezone", "currency")
        }
        with transaction.atomic():
            tenant = create_tenant(**fields)
            made = {"tenant": tenant.slug, "api_key": create_key(Scope(tenant.id), role=Role.ADMIN)}
            if options["owner"]:
                made |= _add_owner(tenant, options["owner"])
        if options["json"]:
            self.write_json(made)
            return
        for name, value in made.items():
            self.stdout.write(f"{'API key' if name == 'api_key' else name.title()}: {value}")
        self.stdout.write("Keep these now: no secret can be shown again.")


def _add_owner(tenant: Tenant, username: str) -> dict[str, str]:
    made = {"username": username}
    user = user_named(username)
    if user is None:
        user = User(**{USERNAME_FIELD: username})
        made["password"] = secrets.token_urlsafe(15)
        user.set_password(made["password"])
        try:
            user.full_clean()
        except ValidationError as error:
            faults = (f"{name}: {' '.join(said)}" for name, said in error.message_dict.items())
            raise Invalid(f"The owner's account cannot be made. {' '.join(faults)}") from error
        user.save()
    add_member(tenant=tenant, user=user, role=Role.OWNER)
    return made
