"""A message, what the model makes of it, and what its sender saw become of it."""

import re
from dataclasses import dataclass, field

MESSAGE = re.compile(r"Note (\d+): (?:change the stock of (\S+) by (-?\d+)|how are things)")


def answer_to(number):
    """It spells the number in letters, since a figure with no source would be sent back."""
    word = str(number).translate(str.maketrans("0123456789", "bcdfghjklm"))
    return f"I have read your note. Its word is {word}. Tell me if you need anything else."


@dataclass(eq=False)
class Turn:
    number: int
    shop: str
    sku: str | None = None
    change: int = 0
    approves: bool = False
    web: str | None = None  # The process on which its sender is waiting just now.
    breaks: int = 0  # How often its sender lost the server, and sent again.
    run_ids: set[str] = field(default_factory=set)
    streamed: str | None = None  # The last reply, as its sender put it together.
    decided: bool = False  # The server took the approval or the denial.
    run: dict | None = None  # As its sender last saw it.
    refusal: dict | None = None  # Of the message, or else of the decision.

    @property
    def message(self):
        wish = f"change the stock of {self.sku} by {self.change}" if self.sku else "how are things"
        return f"Note {self.number}: {wish}"

    @property
    def error(self):
        return self.refusal or (self.run and self.run["error"])

    @property
    def found_budget_spent(self):
        """Not merely reserved for other turns, which has the same code."""
        return bool(self.error) and "It renews on" in self.error["message"]

    @property
    def outcome(self):
        status = self.run["status"] if self.run else "refused" if self.refusal else "unanswered"
        return f"{status} ({self.error['code']})" if self.error else status

    def read(self, kind, fields):
        if kind in ("message_start", "message_discarded"):
            self.streamed = ""
        elif kind == "text_delta":
            self.streamed += fields["text"]
