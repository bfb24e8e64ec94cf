import re
from pathlib import Path

import pytest

from tests.support.stack import free_port

pytestmark = pytest.mark.system

PAGE = (Path(__file__).parents[2] / "docs" / "tutorial.md").read_text()
BLOCK = re.compile(r"(?:Save this as `(\S+)`:\n\n)?```(\w+)\n(.*?)```", re.DOTALL)
MARK = "=== a block of commands"


def test_the_tutorials_commands_and_files_give_what_it_shows(terminal):
    script, shown = ["trap 'kill $(jobs -p) 2>/dev/null || true' EXIT"], []
    for path, language, text in BLOCK.findall(PAGE.replace("8000", str(free_port()))):
        if language == "python":
            script.append(f"cat > {path} <<'END'\n{text}END")
        elif language == "sh":
            script.append(f"echo '{MARK}'\n{text}")
            shown.append("")
        else:
            shown[-1] = text.strip()

    printed = terminal("\n".join(script)).split(MARK)[1:]

    assert sum(map(bool, shown)) == 9
    for expected, output in zip(shown, printed, strict=True):
        assert expected in output
