"""The Django apps that a team adds, by installing a package or by naming them."""

from collections.abc import Mapping
from importlib.metadata import entry_points

ENTRY_POINTS = "symfonic.apps"


def outside_apps(environment: Mapping[str, str]) -> list[str]:
    """An app that is both installed and named counts once."""
    installed = sorted(point.value.replace(":", ".") for point in entry_points(group=ENTRY_POINTS))
    named = environment.get("SYMFONIC_APPS", "").replace(",", " ").split()
    return list(dict.fromkeys([*installed, *named]))
