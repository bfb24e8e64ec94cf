"""Prompt blocks. A version is never changed: each edit, and a removal, adds one."""

import re

from django.db.models import Exists, OuterRef, QuerySet

from agents.models import PromptBlock
from memory.text.hygiene import scrub_text
from tenants.audit import audit, lock_tenant
from tenants.errors import Conflict, Invalid, NotFound
from tenants.roles import require_admin
from tenants.scope import Scope, scoped
from tenants.text import clean_text

TEXT_LIMIT = 4000
TOTAL_LIMIT = 12_000  # Of all blocks in use, since each model call pays for them.
_NAME = re.compile(r"[a-z0-9][a-z0-9_-]{0,39}")


def block_versions(scope: Scope, name: str) -> QuerySet[PromptBlock]:
    return PromptBlock.objects.filter(tenant=scope.tenant_id, name=name).order_by("-version")


def latest_versions(scope: Scope) -> QuerySet[PromptBlock]:
    """Of removed blocks too."""
    blocks = PromptBlock.objects.filter(tenant=scope.tenant_id)
    later = blocks.filter(name=OuterRef("name"), version__gt=OuterRef("version"))
    return blocks.exclude(Exists(later)).order_by("name")


def draft_block(scope: Scope, *, name: str, text: str) -> tuple[PromptBlock, PromptBlock | None]:
    """The version that saving would add, and the one that it would follow."""
    require_admin(scope, "Only an admin may change the prompt.")
    name = name.strip().lower()
    if not _NAME.fullmatch(name):
        raise Invalid("A block's name is up to 40 letters from a to z, digits, - and _.")
    text = text.replace("\r\n", "\n").strip()
    text = text and scrub_text(clean_text(text, name="block", limit=TEXT_LIMIT))
    with scoped(scope):
        others = {block.name: block for block in latest_versions(scope)}
    last = others.pop(name, None)
    if not text and last is None:
        raise NotFound(f"There is no block named {name}, and a new one needs a text.")
    if (total := len(text) + sum(len(block.text) for block in others.values())) > TOTAL_LIMIT:
        raise Invalid(f"The blocks would have {total:,} characters. The limit is {TOTAL_LIMIT:,}.")
    version = last.version + 1 if last else 1
    fields = {"name": name, "version": version, "text": text, "author_id": scope.person_id}
    return PromptBlock(tenant_id=scope.tenant_id, **fields), last


def save_block(
    scope: Scope, *, name: str, text: str, replaces: int | None = None, proposed: bool = False
) -> PromptBlock:
    """An empty text removes the block. `replaces` is the version that was seen, or 0 for none."""
    with scoped(scope):
        lock_tenant(scope)
        block, last = draft_block(scope, name=name, text=text)
        if last and last.text == block.text:
            return last
        if replaces is not None and replaces != block.version - 1:
            raise Conflict(f"The block {block.name} is at version {block.version - 1} by now.")
        block.proposed = proposed
        block.save()
        audit(scope, "prompt_block.saved", block.pk, version=block.version, proposed=proposed)
    return block
