from playwright.sync_api import expect


class Chat:
    """The chat page, as a person uses it."""

    def __init__(self, page, url):
        self.page = page
        self.url = url
        self.box = page.get_by_role("textbox", name="Message")
        self.turns = page.locator(".turn")
        self.refusal = page.locator("#refusal")

    def open(self, run):
        self.page.goto(f"{self.url}/chats/{run.conversation_id}")

    def button(self, name):
        return self.page.get_by_role("button", name=name, exact=True)

    def send(self, text):
        self.page.wait_for_load_state()
        self.box.fill(text)
        self.box.press("Enter")

    def ask(self, text, until="completed"):
        turn = self.turns.nth(self.turns.count())
        self.send(text)
        expect(turn).to_have_attribute("data-status", until)
        self.page.wait_for_load_state()
        return turn
