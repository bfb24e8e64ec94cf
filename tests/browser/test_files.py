"""Documents and attachments, as a person uses them."""

import pytest
from playwright.sync_api import expect

from tests.support.files import HANDBOOK, image, pdf
from tests.support.model_server import Reply

HOSTILE = "<img src=x onerror=alert(1)>.pdf"
GIVE = """([name, type]) => {
  const data = new DataTransfer();
  data.items.add(new File(["x"], name, { type }));
  const options = { bubbles: true, cancelable: true, clipboardData: data, dataTransfer: data };
  const pasted = name.startsWith("pasted");
  const event = pasted ? new ClipboardEvent("paste", options) : new DragEvent("drop", options);
  document.getElementById("message").dispatchEvent(event);
}"""


@pytest.fixture
def tenant(make_tenant):
    return make_tenant(domain="assistant")


def file(name, data, kind="application/pdf"):
    return {"name": name, "mimeType": kind, "buffer": data}


def attach(chat, *files):
    chat.page.wait_for_load_state()
    with chat.page.expect_file_chooser() as chooser:
        chat.button("Attach images or PDFs").press("Enter")
    chooser.value.set_files(files)


@pytest.mark.system
def test_a_document_is_uploaded_cited_opened_at_its_passage_and_deleted(chat, page, stack):
    page.get_by_role("link", name="Documents").click()
    page.get_by_label("Add documents").set_input_files(file(HOSTILE, pdf(*HANDBOOK)))
    chat.button("Upload").click()
    expect(page.get_by_role("status")).to_contain_text(f"“{HOSTILE}” was added.")
    page.get_by_role("link", name="Chat", exact=True).click()
    stack.model.script(Reply(calls=[("search_documents", {"query": "refund"})]), Reply("28 days."))
    turn = chat.ask("How long do refunds run?")
    turn.get_by_text("Search documents", exact=True).click()
    with page.expect_popup() as opened:
        turn.get_by_role("link", name=f"{HOSTILE}, page 2").click()
    reader = opened.value
    expect(reader.locator(":target")).to_have_text(HANDBOOK[1])
    reader.wait_for_load_state()
    reader.once("dialog", lambda dialog: dialog.accept())
    reader.get_by_role("button", name="Delete").click()
    expect(reader.get_by_role("heading", name="No documents yet")).to_be_visible()
    page.reload()
    expect(turn).to_contain_text("has been deleted")
    expect(turn).not_to_contain_text("receipt")


def test_files_go_with_a_first_and_a_later_message_and_show_in_the_transcript(chat, page, stack):
    stack.model.responder = lambda body: Reply("I see it.")
    attach(chat, file("shelf.png", image(), "image/png"), file("spare.png", image(), "image/png"))
    chat.button("Remove spare.png").press("Enter")
    expect(chat.button("Attach images or PDFs")).to_be_focused()
    first = chat.ask("What is this?")
    expect(first.get_by_role("img")).to_have_count(1)
    expect(first.get_by_role("img", name="shelf.png")).to_have_js_property("naturalWidth", 40)
    attach(chat, file(HOSTILE, invoice := pdf("Invoice")))
    second = chat.ask("")
    expect(page.get_by_role("list", name="Files to send")).to_be_hidden()
    with page.expect_download() as saved:
        second.get_by_role("link", name=HOSTILE).click()
    assert saved.value.path().read_bytes() == invoice
    assert "application/pdf" in str(stack.model.requests[-1]["messages"][-1])


def test_a_pasted_or_dropped_file_waits_and_a_refusal_keeps_the_message(chat, page):
    page.evaluate(GIVE, ["dropped.txt", "text/plain"])
    expect(chat.refusal).to_contain_text("“dropped.txt” cannot be attached")
    page.evaluate(GIVE, ["pasted.png", "image/png"])
    page.evaluate(GIVE, ["dropped.png", "image/png"])
    chat.send("What are these?")
    expect(chat.refusal).to_contain_text("“pasted.png” cannot be attached")
    expect(page.locator("#tray li")).to_have_text(["pasted.png", "dropped.png"])
    expect(chat.box).to_have_value("What are these?")
