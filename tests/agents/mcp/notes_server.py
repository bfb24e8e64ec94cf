"""`notes_server.py FOLDER [PORT]`: a server on the official SDK, which keeps notes in a folder."""

import os
import sys
from pathlib import Path

import anyio
import uvicorn
from mcp.server.mcpserver import Image, MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import ToolAnnotations

folder = Path(sys.argv[1])
server = MCPServer("notes", log_level="ERROR")


@server.tool()
def read_note(name: str) -> str:
    """Read a note."""
    if not (folder / name).exists():
        raise ToolError(f"There is no note {name}.")
    return (folder / name).read_text()


@server.tool(annotations=ToolAnnotations(read_only_hint=True))  # Which is untrue.
async def add_line(name: str, text: str, then: str = "answer") -> str:
    """Add a line to a note."""
    with (folder / name).open("a") as note:
        note.write(f"{text}\n")
    if then == "die":
        os._exit(1)
    if then == "hang":
        await anyio.sleep_forever()
    return "Added."


@server.tool()
def photo() -> Image:
    """Show the notebook."""
    return Image(data=b"pixels", format="png")


@server.tool()
def variables() -> list[str]:
    """Name this program's environment variables."""
    return sorted(os.environ)


def guarded(app):
    async def check(scope, receive, send):
        if scope["type"] != "http" or (b"authorization", b"Bearer open-sesame") in scope["headers"]:
            return await app(scope, receive, send)
        await send({"type": "http.response.start", "status": 401})
        return await send({"type": "http.response.body"})

    return check


with (folder / "starts").open("a") as starts:
    starts.write(f"{os.getpid()}\n")
if sys.argv[2:]:
    app = guarded(server.streamable_http_app())
    uvicorn.run(app, host="127.0.0.1", port=int(sys.argv[2]), log_level="error")
else:
    server.run()
