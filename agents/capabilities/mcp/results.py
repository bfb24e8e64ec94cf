"""A server's result as text of a bounded length."""

import json

from mcp import types

LONGEST_RESULT = 20_000  # Characters. A result stays in every later request of its conversation.


def text_of(result: types.CallToolResult) -> str:
    parts = [_text(block) for block in result.content]
    has_text = any(isinstance(block, types.TextContent) for block in result.content)
    if result.structured_content is not None and not has_text:
        parts.insert(0, json.dumps(result.structured_content, ensure_ascii=False))
    text = "\n".join(parts)
    if len(text) <= LONGEST_RESULT:
        return text
    return f"{text[:LONGEST_RESULT]}\n[The rest is left out. Ask for less at a time.]"


def _text(block: types.ContentBlock) -> str:
    match block:
        case types.TextContent():
            return block.text
        case types.ResourceLink():
            return f"[A link to {block.name}: {block.uri}]"
        case types.EmbeddedResource(resource=types.TextResourceContents(text=text)):
            return text
        case types.EmbeddedResource(resource=resource):
            return f"[A file ({resource.mime_type or resource.uri}) is left out.]"
    return f"[An {block.type} file ({block.mime_type}) is left out.]"
