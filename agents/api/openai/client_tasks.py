"""Open WebUI's own requests about a chat, such as for its title. Rules answer them, for nothing."""

import json
import re

from django.utils.text import Truncator

from agents.api.openai.request import ChatRequest
from memory.text.hygiene import scrub_text
from tenants.text import storable

TITLE_WORDS = 6
_WANTED = re.compile(r'\{\s*"(title|tags|follow_ups|queries|prompt)"\s*:')
_SAID = re.compile(r"^USER: *(.*)", re.MULTILINE)


def answer_client_task(chat: ChatRequest) -> str | None:
    """None if it is no such request. Each ends with the chat, and shows the JSON that it wants."""
    task, marker, transcript = chat.message.partition("<chat_history>\n")
    is_task = task.startswith("### Task:") and marker and not chat.history
    if not (is_task and (wanted := _WANTED.search(task))):
        return None
    said = [scrub_text(storable(each[:1000])) for each in _SAID.findall(transcript)[:50]] or [""]
    answers = {
        "title": Truncator(said[0]).words(TITLE_WORDS)[:80] or "New chat",
        "tags": ["General"],
        "follow_ups": [],
        "queries": said[-1:],
        "prompt": said[-1],
    }
    return json.dumps({wanted[1]: answers[wanted[1]]}, ensure_ascii=False)
