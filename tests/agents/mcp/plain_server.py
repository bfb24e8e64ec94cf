"""`plain_server.py FOLDER`: an older server with poor manners, which does as plan.json says.

It lists one tool on each page, writes a banner among its messages, and will not leave when asked.
"""

import json
import os
import signal
import sys
import time
from pathlib import Path

folder = Path(sys.argv[1])
with (folder / "starts").open("a") as starts:
    starts.write(f"{os.getpid()}\n")
signal.signal(signal.SIGTERM, signal.SIG_IGN)
print("Welcome!", flush=True)


def answer(method, params, plan):
    if method == "initialize":
        about = {"capabilities": {"tools": {}}, "serverInfo": {"name": "plain", "version": "1"}}
        return {"result": {"protocolVersion": "2025-06-18", **about}}
    if method == "tools/list":
        page = int(params.get("cursor", 0))
        more = {"nextCursor": str(page + 1)} if plan["tools"][page + 1 :] else {}
        return {"result": {"tools": plan["tools"][page : page + 1], **more}}
    if method == "tools/call":
        return plan.get(
            "reply", {"result": {"content": [{"type": "text", "text": params["name"]}]}}
        )
    return {"error": {"code": -32601, "message": "No such method."}}


for line in sys.stdin:
    request, plan = json.loads(line), json.loads((folder / "plan.json").read_text())
    if plan.get("broken"):
        sys.exit(1)
    if "id" in request and not plan.get("silent"):
        reply = answer(request["method"], request.get("params") or {}, plan)
        print(json.dumps({"jsonrpc": "2.0", "id": request["id"], **reply}), flush=True)
time.sleep(120)
