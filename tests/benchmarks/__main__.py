"""Runs benchmarks on a throw-away database. It exits with 1 if one misses its target."""

import argparse
import os
import shutil
import sys
from importlib import import_module
from pathlib import Path

import django

WITH_FILES = ("prompt", "fit")
OPTIONS = {"nights": ["prompt"], "against": ["chat", "scale", "model"], "address": ["model"]}


def main():
    parser = argparse.ArgumentParser(prog="make bench ARGS=", description=__doc__)
    parser.add_argument(
        "name",
        nargs="?",
        default="chat",
        choices=[
            *WITH_FILES,
            "scale",
            "filter",
            "bulk",
            "sleep",
            "export",
            "import",
            "insights",
            "reorder",
            "growth",
            "peer",
            "model",
            "chat",
        ],
    )
    parser.add_argument("files", nargs="*", type=Path, help="JSON files of histories")
    parser.add_argument("--nights", type=int, help="For prompt: measure again after Deep Sleep")
    parser.add_argument("--against", type=Path, help="For chat, scale and model: another checkout")
    parser.add_argument("--address", help="For model: its server's base URL")
    options = parser.parse_args()
    extra = {name: value for name in OPTIONS if (value := getattr(options, name))}
    if misplaced := [name for name in extra if options.name not in OPTIONS[name]]:
        parser.error(f"Only {' or '.join(OPTIONS[misplaced[0]])} takes --{misplaced[0]}.")
    if (options.name in WITH_FILES) != bool(options.files):
        parser.error(f"{' and '.join(WITH_FILES)} take the data files' paths, and the others none.")
    if options.name == "model" and not options.address:
        parser.error("model takes --address.")
    if missing := [file for file in options.files if not file.is_file()]:
        parser.error(f"There is no file {missing[0]}.")

    os.environ["DJANGO_SETTINGS_MODULE"] = "tests.settings"
    os.environ.pop("SYMFONIC_TEST_HOME", None)  # The settings then make a home of their own.
    django.setup()
    from django.core.management import call_command
    from django.db import connection

    from symfonic_site.services.embedded import running_services

    try:
        with running_services():
            call_command("migrate", verbosity=0)
            met = import_module(f"tests.benchmarks.{options.name}").run(*options.files, **extra)
            connection.close()
            connection.close_pool()
    finally:
        shutil.rmtree(os.environ["SYMFONIC_TEST_HOME"], ignore_errors=True)
    sys.exit(0 if met else 1)


main()
