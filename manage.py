#!/usr/bin/env python3
"""Runs a Symfonic command in a checkout, with the Python of .venv if this one lacks packages."""

import os
import sys
from importlib.util import find_spec
from pathlib import Path

if __name__ == "__main__":
    if not all(find_spec(name) for name in ("django", "celery", "pgvector", "rattler")):
        venv = Path(__file__).resolve().parent / ".venv"
        python = venv / "bin" / "python"
        if not python.exists() or Path(sys.prefix).resolve() == venv.resolve():
            sys.exit("Symfonic's packages are not installed. Run `make install` first.")
        os.execv(python, [str(python), *sys.argv])

    from symfonic_site.cli import main

    main()
