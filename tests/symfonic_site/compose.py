"""Runs deploy/compose.yaml's own commands and environment as plain processes on loopback."""

import os
import re
import secrets
import shlex
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

import yaml

from symfonic_site.home import cache
from symfonic_site.services.programs import find_program
from tests.support.apart import HOST, free_port, plain_postgres, plain_valkey
from tests.support.waiting import wait_until

DEPLOY = Path(__file__).parents[2] / "deploy"
SECRETS = ["POSTGRES_PASSWORD", "DATABASE_PASSWORD", "VALKEY_PASSWORD", "SECRET_KEY"]
LASTING = ["web", "turns", "background", "beat"]


def read_services(variables):
    def value(found):
        name, form, default = found.groups()
        return variables[name] if form == "?" else variables.get(name, default)

    text = re.sub(r"\$\{(\w+):([?-])([^}]*)}", value, (DEPLOY / "compose.yaml").read_text())
    return yaml.safe_load(text)["services"]


def words(command):
    return shlex.split(command) if isinstance(command, str) else command


class Deployment(ExitStack):
    """`env_file` stands for symfonic.env. Only addresses and folders differ from the file's."""

    def __init__(self, folder, env_file, **variables):
        super().__init__()
        self.folder, self.env_file, self.port = folder, env_file, free_port()
        self.variables = {name: f"x{secrets.token_hex(32)}" for name in SECRETS} | variables
        self.services = read_services(self.variables)
        self.processes = {}

    def start_servers(self):
        postgres, valkey = self.services["postgres"], self.services["valkey"]
        password = postgres["environment"]["POSTGRES_PASSWORD"]
        port = self.enter_context(plain_postgres(password, *words(postgres["command"])[1:]))
        self.valkey = self.enter_context(ExitStack())
        valkey_port = self.valkey.enter_context(plain_valkey(*words(valkey["command"])[1:]))
        self.addresses = {
            "@postgres:5432": f"@{HOST}:{port}",
            "@valkey:6379": f"@{HOST}:{valkey_port}",
            "0.0.0.0": HOST,
        }
        # As the image does with the files in its folder of first steps.
        [script] = [each.split(":")[0] for each in postgres["volumes"] if "initdb.d" in each]
        place = [f"--host={HOST}", f"--port={port}", "--username=postgres", "--no-psqlrc"]
        subprocess.run(
            [find_program("psql"), *place, "--set=ON_ERROR_STOP=1", f"--file={DEPLOY / script}"],
            env={**postgres["environment"], "PGPASSWORD": password},
            check=True,
        )

    def start(self, name):
        """The service's command, with all its output in its log."""
        with (self.folder / f"{name}.log").open("a") as log:
            command = self._here(self.services[name]["command"])
            process = subprocess.Popen(command, stdout=log, stderr=log, **self._place(name))
        self.callback(process.wait)
        self.callback(process.kill)
        self.processes[name] = process
        return process

    def run(self, name, command):
        """As `docker compose exec` would."""
        command = self._here(command)
        return subprocess.run(command, capture_output=True, text=True, **self._place(name))

    def wait_until(self, condition):
        def holds():
            for name, process in self.processes.items():
                assert process.poll() in (None, 0), self.log(name)
            return condition()

        return wait_until(holds, timeout=240)

    def log(self, name):
        return (self.folder / f"{name}.log").read_text()

    def _here(self, command):
        return [re.sub(r"\b8000\b", str(self.port), self._local(word)) for word in words(command)]

    def _local(self, text):
        for there, here in self.addresses.items():
            text = text.replace(there, here)
        return text

    def _place(self, name):
        home = self.folder / name  # Containers share no files.
        home.mkdir(exist_ok=True)
        image = {
            "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.defpath}",
            "SYMFONIC_HOME": str(home),
            "SYMFONIC_CACHE": str(cache()),
        }
        given = {
            variable: self.variables.get(variable) if value is None else self._local(value)
            for variable, value in self.services[name]["environment"].items()
        }
        merged = image | self.env_file | given
        return {"cwd": home, "env": {key: value for key, value in merged.items() if value}}
