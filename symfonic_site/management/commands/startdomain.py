import re
from argparse import ArgumentParser
from importlib.util import find_spec
from keyword import iskeyword
from pathlib import Path
from typing import Any

from django.apps import apps
from django.core.management import CommandError
from django.core.management.templates import TemplateCommand

from agents.domains import domain_names

TEMPLATE = Path(__file__).parents[2] / "domain_template"
NAME = re.compile(r"[a-z](?:[a-z0-9_]{0,48}[a-z0-9])?")
RESERVED_NAMES = {"build", "dist", "tests"}


class Command(TemplateCommand):
    help = "Write a package with a domain: a persona, a tool, a guardrail, tests and cases."
    missing_args_message = "Give the domain a name, such as help_desk."
    rewrite_template_suffixes = ((".py-tpl", ".py"), (".toml-tpl", ".toml"))

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("name", help="Of the domain, its package and its new folder")

    def handle(self, *args: Any, **options: Any) -> None:
        name = options["name"]
        super().handle(
            "domain",
            template=str(TEMPLATE),
            extensions=["py", "toml"],
            files=[],
            title=name.replace("_", " ").capitalize(),
            **options,
        )
        self.stdout.write(
            f"Wrote {Path.cwd() / name}. Next:\n"
            f"  cd {name}\n"
            "  pytest\n"
            f"  export SYMFONIC_APPS={name}    # or: pip install -e .\n"
            f"  symfonic create_tenant my-team --domain {name}\n"
            '  symfonic chat --tenant my-team "When are you open on Saturday?"\n'
            "  symfonic evaluate --tenant my-team"
        )

    def validate_name(self, name: str, name_or_dir: str = "name") -> None:
        if not NAME.fullmatch(name) or iskeyword(name):
            raise CommandError(
                f"{name[:60]!r} cannot name a domain. Use up to 50 lower-case letters, digits and "
                "underscores, as in help_desk, and no keyword of Python's."
            )
        if Path(name).exists():
            raise CommandError(f"{Path.cwd() / name} exists already. Choose another name.")
        if name in domain_names():
            raise CommandError(f"There is a domain named {name} already. Choose another name.")
        if name in RESERVED_NAMES or name in apps.app_configs or find_spec(name):
            raise CommandError(f"An app or a module is named {name} already. Choose another name.")
