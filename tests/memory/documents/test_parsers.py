from io import BytesIO

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pypdf import PdfWriter
from pypdf.annotations import FreeText

from memory.documents.parsers import FILE_LIMIT, PAGE_LIMIT, TEXT_LIMIT, Content, read_file
from memory.documents.splitter import MAX_PASSAGE_LENGTH, split
from memory.files import pdf as pdfs
from memory.files.uploads import Upload
from memory.models import Document
from tenants.errors import Invalid, Refusal
from tests.support.files import HANDBOOK, image, pdf

TEXT = "Café rules\n\nNo dogs."
REFUSED = {
    "another kind": ("a.docx", lambda: b"PK", r"\.txt, \.md"),
    "empty": ("a.txt", lambda: b"", "is empty"),
    "only spaces": ("a.md", lambda: b" \r\n\t", "has no text"),
    "Windows-1252": ("a.txt", lambda: f"Rules\n{TEXT}".encode("cp1252"), "not UTF-8.*line 2"),
    "UTF-16": ("a.txt", lambda: TEXT.encode("utf-16"), "not UTF-8"),
    "UTF-16 with no mark": ("a.txt", lambda: "Rules".encode("utf-16-le"), "not UTF-8"),
    "large": ("a.txt", lambda: b"a" * (FILE_LIMIT + 1), "20 MB"),
    "long": ("a.txt", lambda: b"a" * (TEXT_LIMIT + 1), "1,000,000 characters"),
    "many lines": ("a.md", lambda: b"a\n" * 50_001, "50,000 lines"),
    "no PDF": ("a.pdf", image, "not a PDF"),
    "cut short": ("a.pdf", lambda: pdf(*HANDBOOK)[:400], "damaged"),
    "password": ("a.pdf", lambda: pdf(*HANDBOOK, password="x"), "encrypted"),
    "scan": ("a.pdf", lambda: pdf("", ""), "no text.*OCR"),
    "many pages": ("a.pdf", lambda: pdf(*["a"] * (PAGE_LIMIT + 1)), "501 pages"),
    "inflating": ("a.pdf", lambda: pdf(b"0 0 m " * 2_000_000), "too complex"),
}


@pytest.mark.parametrize(("name", "make", "cause"), REFUSED.values(), ids=REFUSED)
def test_a_file_that_cannot_be_read_is_refused_by_name_and_cause(name, make, cause):
    with pytest.raises(Refusal, match=f"“{name}”.*{cause}"):
        read_file(Upload(name, make()))


def test_a_pdf_that_outlasts_its_time_is_given_up(monkeypatch):
    monkeypatch.setattr(pdfs, "READ_TIMEOUT_SECONDS", 0)
    with pytest.raises(Invalid, match="too complex"):
        read_file(Upload("a.pdf", pdf(*HANDBOOK)))


@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r", "  \n"])
@pytest.mark.parametrize("mark", ["", "\ufeff"])
def test_a_text_reads_the_same_from_any_system(mark, ending):
    data = f"{mark}{TEXT}\n".replace("\n", ending).encode()
    assert read_file(Upload("RULES.TXT", data)).pages == (TEXT,)


@pytest.mark.parametrize("password", [None, ""], ids=["plain", "only restricted"])
def test_a_pdfs_passages_keep_their_page_numbers_past_a_blank_page(password):
    content = read_file(Upload("a.pdf", pdf(HANDBOOK[0], "", HANDBOOK[1], password=password)))
    assert [(x.page, x.text) for x in split(content)] == [(1, HANDBOOK[0]), (3, HANDBOOK[1])]


def test_secrets_are_taken_out_of_the_text():
    [text] = read_file(Upload("a.txt", b"The key is sk-ant-api03-" + b"aB3x" * 12)).pages
    assert text == "The key is [secret]"


def test_markdown_is_cut_at_its_headings_and_not_at_comments_in_code():
    text = "Intro.\n\n# Guide\n\n## *Set* up\n\n```\n# a comment\n```\n\nUse\n---\nRun it."
    passages = split(read_file(Upload("a.md", text.encode())))
    assert [each.heading for each in passages] == ["", "Guide › Set up", "Use"]
    assert passages[1].text.endswith("# a comment\n```")


def test_front_matter_is_no_heading():
    data = b"---\r\ntitle: Returns\r\n# a comment\r\n---\r\nIntro.\r\n\r\nUse\r\n---\r\nRun it."
    assert [(x.heading, x.text) for x in split(read_file(Upload("a.md", data)))] == [
        ("", "```yaml\ntitle: Returns\n# a comment\n```\nIntro."),
        ("Use", "Use\n---\nRun it."),
    ]


def test_a_picture_inside_markdown_is_not_read_as_text():
    picture = "data:image/png;base64," + "iVB+" * TEXT_LIMIT
    text = f"The till ![front]({picture}) is new.\n\n[image1]: <{picture}>"
    assert read_file(Upload("a.md", text.encode())).pages == (
        "The till ![front](data:…) is new.\n\n[image1]: <data:…>",
    )


def test_a_pdfs_ligatures_become_letters():
    data = pdf(rb"BT /F1 12 Tf 50 780 Td (The of\256ce \257oor) Tj ET")
    assert read_file(Upload("a.pdf", data)).pages == ("The office floor",)


def test_what_was_filled_into_a_pdf_is_read():
    writer = PdfWriter(BytesIO(pdf("Lease")))
    for field in (
        {"/T": "f1", "/TU": "Monthly rent", "/V": "1,250"},
        {"/T": "Empty", "/V": ""},
        {"/Parent": {"/T": "Term", "/V": "/Yearly"}, "/AS": "/Yearly"},
        {"/Parent": {"/T": "Term", "/V": "/Yearly"}, "/AS": "/Off"},
        {"/T": "Pets", "/V": "/Off"},
        {"/T": "Hidden", "/V": "Yes", "/F": 2},
        {"/T": "Faulty", "/V": "Yes", "/F": "x"},
    ):
        writer.add_annotation(0, {"/Subtype": "/Widget", "/Rect": [0, 0, 9, 9], **field})
    writer.add_annotation(0, FreeText(text="Signed by Ana", rect=(0, 0, 9, 9)))
    writer.write(output := BytesIO())
    assert read_file(Upload("a.pdf", output.getvalue())).pages == (
        "Lease\nMonthly rent: 1,250\nTerm: Yearly\nSigned by Ana",
    )


def test_a_long_text_is_cut_between_sentences():
    text = " ".join(f"Rule {number} says that the door stays shut." for number in range(200))
    passages = split(read_file(Upload("a.txt", text.encode())))
    assert len(passages) > 5
    assert all(x.text.startswith("Rule") and x.text.endswith("shut.") for x in passages)


@pytest.mark.parametrize("opening", ["| Part | Note |\n|---|---|", "```text"])
def test_each_passage_of_a_long_table_or_code_block_has_its_opening(opening):
    rows = [f"| P{number} | It fits. Order two |" for number in range(150)]
    passages = split(read_file(Upload("a.md", "\n".join([opening, *rows]).encode())))
    assert len(passages) > 3
    assert all(each.text.startswith(f"{opening}\n") for each in passages)
    assert [row for x in passages for row in x.text[len(opening) + 1 :].split("\n")] == rows


@settings(deadline=None)
@given(
    st.lists(st.sampled_from(["word ", "End. ", "\n", "\n\n", "\n# Title\n", "語" * 500])),
    st.sampled_from(Document.Format),
)
def test_passages_hold_each_character_once_and_in_order(parts, kind):
    text = "".join(parts)
    passages = [each.text for each in split(Content(kind, (text,)))]
    assert "".join("".join(passages).split()) == "".join(text.split())
    assert all(0 < len(each) <= MAX_PASSAGE_LENGTH for each in passages)


def test_a_name_loses_its_folders_and_control_characters_and_keeps_its_extension():
    assert Upload("C:\\docs/../a\r\nb\u202efdp.txt", b"").name == "a bfdp.txt"
    long = Upload("a" * 300 + ".pdf", b"").name
    assert (len(long), long[-4:]) == (200, ".pdf")
