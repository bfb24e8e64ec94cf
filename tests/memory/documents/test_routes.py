import pytest
from django.test import Client

from tenants.keys import create_key
from tenants.scope import Scope
from tests.agents.pages.members import Member
from tests.support.files import HANDBOOK, pdf, posted

URL = "/api/v1/documents"
HOSTILE = '<img src=x onerror="alert(1)">'


def search(client, **body):
    return client.post(f"{URL}/search", body, content_type="application/json")


def test_a_document_is_added_listed_searched_read_and_deleted(local_api):
    data = pdf(*HANDBOOK, "")
    added = local_api.post(URL, {"file": posted("a.pdf", data), "title": "Handbook"})
    document = added.json()
    assert (added.status_code, document["pages"], document["blank_pages"]) == (201, 4, 1)
    again = local_api.post(URL, {"file": posted("b.pdf", data)})
    assert (again.status_code, again.json()) == (200, document)
    assert local_api.get(URL).json() == {"results": [document], "next": None}
    [found] = search(local_api, query="refund", limit=1).json()["results"]
    assert (found["title"], found["page"], found["text"]) == ("Handbook", 2, HANDBOOK[1])
    assert found["url"] == f"/documents/{document['id']}#passage-2"
    own = f"{URL}/{document['id']}"
    assert [each["text"] for each in local_api.get(own).json()["passages"]] == HANDBOOK
    assert [local_api.delete(own).status_code for _ in range(2)] == [204, 404]


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        (lambda: {}, "file: No file"),
        (lambda: {"file": "text"}, "not a file"),
        (lambda: {"file": posted("a.txt", b"")}, "is empty"),
        (lambda: {"file": posted("a.txt", b"Hi"), "name": "x"}, "Unknown field"),
        (lambda: {"file": posted("a.txt", b"Hi"), "title": "x" * 201}, "limit is 200"),
        (lambda: {"file": [posted("a.txt", b"Hi"), posted("b.txt", b"Ho")]}, "one file"),
        (lambda: {"file": ["text", posted("b.txt", b"Ho")], "title": "\x00"}, "Null"),
    ],
)
def test_a_bad_upload_names_its_cause_and_adds_nothing(local_api, fields, cause):
    refused = local_api.post(URL, fields())
    assert (refused.status_code, cause in refused.json()["error"]["message"]) == (400, True)
    assert local_api.get(URL).json()["results"] == []


def test_json_and_bad_searches_are_refused(local_api):
    assert "multipart" in local_api.post(URL, {"file": "x"}, content_type="application/json").text
    assert "from 1 to 20" in search(local_api, query="x", limit=21).text
    assert search(local_api, query=" ").status_code == 400


def test_a_member_reads_and_cannot_change(handbook, tenant, make_member):
    membership = make_member(tenant)
    key = create_key(Scope(tenant.id), role="member", membership=membership)
    api, page = Client(headers={"Authorization": f"Bearer {key}"}), Member(membership).client
    assert search(api, query="refund").json()["results"]
    assert HANDBOOK[1] in page.get(f"/documents/{handbook.pk}").text
    listed = page.get("/documents").text
    assert ("Handbook.pdf" in listed, "Upload" in listed, "Delete" in listed) == (
        True,
        False,
        False,
    )
    refused = [
        api.post(URL, {"file": posted("a.txt", b"Hi")}),
        api.delete(f"{URL}/{handbook.pk}"),
        page.post("/documents/new", {"file": posted("a.txt", b"Hi"), "tenant": tenant.pk}),
        page.post(f"/documents/{handbook.pk}/delete"),
    ]
    assert [each.status_code for each in refused] == [403] * 4


def test_the_page_reports_on_each_file_and_shows_names_and_text_as_text(owner, tenant):
    page = Member(owner).client
    files = [
        posted(f"{HOSTILE}.md", f"# {HOSTILE}\nWalrus {HOSTILE}".encode()),
        posted("scan.pdf", pdf("")),
        posted("part.pdf", pdf("Words", "")),
    ]
    listed = page.post("/documents/new", {"file": files, "tenant": tenant.pk}, follow=True)
    assert "“scan.pdf” has no text" in listed.text
    assert "No text was found on 1 of its 2 pages" in listed.text
    read = page.get(f"/documents/{listed.context['documents'][1].pk}")
    for shown in (listed, read, page.get("/documents", {"q": "walrus"})):
        assert ("&lt;img src=x" in shown.text, "<img src=x" in shown.text) == (True, False)
    assert "cannot be stored" in page.get("/documents", {"q": "a\x00"}).text


def test_a_long_document_is_read_in_parts_and_each_link_opens_its_own(local_api, owner):
    text = "".join(f"# Rule {number}\nIt holds.\n" for number in range(1, 121))
    added = local_api.post(URL, {"file": posted("a.md", text.encode())}).json()
    passages = local_api.get(f"{URL}/{added['id']}").json()["passages"]
    assert [each["number"] for each in passages] == list(range(1, 121))
    page = Member(owner).client
    for number, first, last in [(50, 1, 50), (51, 51, 100), (100, 51, 100), (101, 101, 120)]:
        shown = page.get(passages[number - 1]["url"])
        assert [x["number"] for x in shown.context["passages"]] == list(range(first, last + 1))
        assert f'id="passage-{number}"' in shown.text
    assert ('href="?part=2"' in shown.text, 'rel="next"' in shown.text) == (True, False)
    assert "Part 1 of 3" in page.get(f"/documents/{added['id']}?part=x").text
