"""A signed-in member who reads the memory pages, and the memories that they find there."""

import re
from html import unescape

from memory.store.entities import Entity
from memory.store.links import MENTIONS, link_memories
from memory.store.writes import write_memory
from tests.agents.pages.members import Member


class Reader(Member):
    def write(self, draft):
        return write_memory(self.scope, draft).memory

    def tell(self, fact, subject, relation, thing):
        """A fact with the entities and links that extraction would give it."""
        told = self.write(fact)
        ends = [self.write(Entity(name, shared=fact.shared)).pk for name in (subject, thing)]
        for end in ends:
            link_memories(self.scope, source_id=told.pk, target_id=end, relation=MENTIONS)
        link_memories(
            self.scope, source_id=ends[0], target_id=ends[1], relation=relation, fact_id=told.pk
        )
        return told

    def page(self, memory, tail=""):
        return self.client.get(f"/memory/{memory.pk}{tail}")

    def listed(self, **filters):
        return rows(self.client.get("/memory", filters))

    def submit(self, form_page, **typed):
        """Send the edit form of a page that was loaded earlier."""
        action = re.search(r'action="(/memory/[^"]*/edit)"', form_page.text)[1]
        seen = re.search(r'name="seen" value="(.*?)"', form_page.text)[1]
        return self.client.post(action, {"seen": seen, "importance": 5, **typed}, follow=True)


def rows(response):
    return [unescape(text) for text in re.findall(r'"memory-text".*?>(.*?)</a>', response.text)]


def words(response):
    return " ".join(unescape(re.sub(r"<.*?>", " ", response.text, flags=re.S)).split())
