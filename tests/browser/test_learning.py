import threading

from playwright.sync_api import expect

from tests.agents.memory.talk import fact, found
from tests.support.model_server import Reply


def test_an_answer_shows_what_was_learned_and_recalled_with_links(stack, chat):
    read, page = threading.Event(), chat.page
    told = fact("Mia is vegan", names=["Mia"])
    stack.model.script(Reply("I will keep that in mind."), Reply("Something with no dairy."))
    stack.model.extractor = lambda shown: Reply(found(told), hold=read)
    turn = chat.ask("My sister Mia is vegan")
    read.set()
    turn.get_by_text("Learned 1 fact").click()
    expect(turn.get_by_role("link", name="Mia", exact=True)).to_be_visible()
    address = turn.get_by_role("link", name="Mia is vegan").get_attribute("href")

    turn = chat.ask("Is Mia vegan?")
    turn.get_by_text("Recalled 1 memory").click()
    turn.get_by_role("link", name="Mia is vegan").click()
    expect(page).to_have_url(chat.url + address)
    expect(page.get_by_role("main")).to_contain_text("Mia is vegan")
    page.go_back()
    expect(page.get_by_text("Learned 1 fact")).to_be_visible()
