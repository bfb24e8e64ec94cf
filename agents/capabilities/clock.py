"""Tells the model the date and time with each message."""

from datetime import datetime, tzinfo

from agents.kernel.messages import Context
from agents.kernel.phases import Attach, Capability, Turn


class Clock(Capability):
    def __init__(self, zone: tzinfo) -> None:
        self.zone = zone

    def assemble_prompt(self, turn: Turn) -> Attach:
        # The offline provider reads today's date from the first ten characters.
        text = f"{datetime.now(self.zone):%Y-%m-%d %H:%M, %A}, {self.zone}"
        return Attach([Context(kind="clock", text=text, trusted=True, pinned=True)])
