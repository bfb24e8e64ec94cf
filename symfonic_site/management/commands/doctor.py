import json
from argparse import ArgumentParser
from dataclasses import asdict
from typing import Any

from django.core.management import BaseCommand, CommandError

from symfonic_site.doctor.findings import Finding, settings_error_findings


class Command(BaseCommand):
    help = "Inspect the installation, and say how to fix each fault. It calls no hosted model."
    requires_system_checks = []

    def __init__(self, settings_error: Exception | None = None) -> None:
        super().__init__()
        self.settings_error = settings_error

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--json", action="store_true", help="Print one JSON object")

    def handle(self, *args: Any, **options: Any) -> None:
        if self.settings_error:
            findings = settings_error_findings(self.settings_error)
        else:
            # It imports models, which need the settings.
            from symfonic_site.doctor.runner import run_inspections

            findings = run_inspections()
        failed = dict.fromkeys(check for check, result in findings if result.status == "failed")
        if options["json"]:
            listed = [{"check": check, **asdict(result)} for check, result in findings]
            self.stdout.write(json.dumps({"ok": not failed, "findings": listed}))
        else:
            self._print(findings)
        if failed:
            raise CommandError(f"These checks failed: {', '.join(failed)}.")

    def _print(self, findings: list[Finding]) -> None:
        for check, result in findings:
            status = "FAILED" if result.status == "failed" else result.status
            heading = f"{status:14} {check:13}".replace("_", " ")
            self.stdout.write(f"{heading} {result.message}")
            if result.fix:
                self.stdout.write(f"{'':{len(heading)}} Fix: {result.fix}")
