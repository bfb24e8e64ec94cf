"""`ProposingBlocks`: lets an admin's agent propose an edit of its own prompt, for approval."""

from agents.kernel.pauses import Change, Preview
from agents.kernel.phases import Capability
from agents.kernel.signatures import Unlisted
from agents.kernel.tools import ToolOutput, tool
from agents.prompts.blocks import draft_block, save_block
from agents.tool_errors import as_tool_errors
from tenants.scope import Scope

__all__ = ["ProposingBlocks"]


class ProposingBlocks(Capability):
    def __init__(self, scope: Scope) -> None:
        self.scope = scope
        make = tool(effect="database", scope="admin", approval=self._preview)
        self.tools = [make(self.propose_prompt_block)]

    def for_child(self) -> None:
        """A child may never edit the prompt, whoever would approve."""

    def propose_prompt_block(
        self, name: str, text: str, replaces: Unlisted[int | None] = None
    ) -> ToolOutput:
        """Change your standing instructions for the whole team, if asked. It replaces the block."""
        with as_tool_errors():
            block = save_block(self.scope, name=name, text=text, replaces=replaces, proposed=True)
        done = "saved" if block.text else "removed"
        return ToolOutput(f"The block `{block.name}` is {done}, from the next message on.")

    def _preview(self, name: str, text: str, replaces: int | None) -> Preview:
        with as_tool_errors():
            block, last = draft_block(self.scope, name=name, text=text)
        before = last.text if last and last.text else None
        return Preview(
            summary="Change the agent's standing instructions, for everyone here",
            changes=(Change(label=block.name, before=before, after=block.text or "Removed"),),
            arguments={"name": block.name, "text": block.text, "replaces": block.version - 1},
        )
