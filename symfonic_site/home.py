"""Where an installation keeps its data, its downloads and its generated secrets."""

import os
import secrets
import shutil
import tempfile
from contextlib import suppress
from pathlib import Path

import platformdirs
from django.core.exceptions import ImproperlyConfigured

# Postgres stops for good if it cannot add 16 MB to its log.
DISK_FULL_BYTES, DISK_LOW_BYTES = 100 * 2**20, 2 * 2**30


def home() -> Path:
    """The folder of the embedded data and secrets. A new one is closed to other users."""
    default = platformdirs.site_data_path if is_root() else platformdirs.user_data_path
    return _folder("SYMFONIC_HOME", default("symfonic"), mode=0o700)


def cache() -> Path:
    """The folder of programs and models, which every home shares and which can be fetched again."""
    # Root's Postgres runs as `nobody`, who cannot reach programs kept in root's own folder.
    default = platformdirs.site_cache_path if is_root() else platformdirs.user_cache_path
    return _folder("SYMFONIC_CACHE", default("symfonic"), mode=0o755)


def secret(name: str) -> str:
    """A random value that is made once per home. Processes that race all get the same one."""
    path = home() / "secrets" / name
    if not path.exists():
        path.parent.mkdir(mode=0o700, exist_ok=True)
        with tempfile.NamedTemporaryFile("w", dir=path.parent) as draft:
            draft.write(secrets.token_urlsafe(39))
            draft.flush()
            os.fsync(draft.fileno())
            # A link appears whole or not at all, and never replaces the winner's file.
            with suppress(FileExistsError):
                os.link(draft.name, path)
    return path.read_text().removesuffix("\n")


def is_root() -> bool:
    return os.geteuid() == 0


def _folder(variable: str, default: Path, *, mode: int) -> Path:
    path = Path(os.environ.get(variable) or default).expanduser().resolve()
    try:
        if not path.is_dir():
            path.mkdir(mode=mode, parents=True, exist_ok=True)
            path.chmod(mode)  # The umask may have taken bits away.
    except OSError as error:
        raise ImproperlyConfigured(
            f"Cannot make the folder {path} ({error.strerror}). Set {variable} to another."
        ) from error
    return path


def free_bytes() -> int:
    """On the disk of the home, which holds the embedded database."""
    folder = next(each for each in (home(), *home().parents) if each.exists())
    return shutil.disk_usage(folder).free
