"""A chat as its client keeps it, and what the product made of it."""

import re

from agents.models import Run
from memory.models import Kind, Memory
from tenants.scope import Scope, scoped
from tests.support.model_server import Reply


def user(content):
    return {"role": "user", "content": content}


def assistant(content):
    return {"role": "assistant", "content": content}


class Chat:
    def __init__(self, client, model, messages=(), **options):
        self.client, self.model, self.options = client, model, options
        self.messages = list(messages)

    def say(self, content, *replies):
        """Send the whole history, and keep the reply. By default the model echoes the message."""
        self.model.script(*(replies or [Reply(f"You said {content}.")]))
        self.messages.append(user(content))
        raw = self.client.chat.completions.with_raw_response.create(
            model="symfonic", messages=self.messages, **self.options
        )
        self.conversation, self.run = raw.headers["X-Conversation-Id"], raw.headers["X-Run-Id"]
        answer = raw.parse()
        text = text_of(answer) if self.options.get("stream") else answer.choices[0].message.content
        self.messages.append(assistant(text))
        return text

    def shown(self):
        """The conversation in the model's latest request, without what rides with it."""
        messages = self.model.requests[-1]["messages"][1:]
        texts = [re.sub(r"(?s)<context.*?</context>", "", x["content"] or "") for x in messages]
        return [text.strip() for text in texts if text.strip()]


def text_of(chunks):
    return "".join(choice.delta.content or "" for chunk in chunks for choice in chunk.choices)


def link_in(text):
    return re.search(r"\((http://\S+)\)", text)[1]


def runs(tenant):
    with scoped(Scope(tenant.id)):
        return list(Run.objects.order_by("created_at"))


def remembered(tenant):
    """People's messages that can be recalled."""
    with scoped(Scope(tenant.id)):
        said = Memory.objects.filter(kind=Kind.EPISODE, speaker="user", hidden="")
        return list(said.order_by("created_at").values_list("content", flat=True))
