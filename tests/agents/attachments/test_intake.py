import json
from base64 import b64decode
from datetime import timedelta
from io import BytesIO

import pytest
from django.utils import timezone
from PIL import Image

from agents.gateway import estimates
from agents.kernel.messages import Attachment, UserMessage
from agents.kernel.provider import Request
from agents.models import AttachedFile, Conversation, Run, RunEvent
from agents.runs import attachments, transitions
from agents.runs.attachments import clean_files
from agents.runs.control import start_run
from agents.runs.conversations import delete_conversation, find_run
from agents.runs.retention import expire_conversations
from agents.runs.summary import summarise_run
from agents.worker.runner import perform_run
from memory.files.uploads import Upload
from tenants.errors import Conflict, Refusal, TooLarge
from tenants.privacy.erasure import confirmation_for, erase_data
from tenants.privacy.export import export_data
from tenants.privacy.retention import set_retention
from tenants.scope import scoped
from tests.agents.pages.members import Member
from tests.support.files import image, pdf

PHOTO = Upload("photo.png", image())
REFUSED = {
    "empty": (lambda: b"", "is empty"),
    "a page": (lambda: b"<html><script>alert(1)</script>", "no PNG, JPEG"),
    "SVG": (lambda: b'<svg xmlns="http://www.w3.org/2000/svg"/>', "no PNG, JPEG"),
    "TIFF": (lambda: image("TIFF"), "no PNG, JPEG"),
    "cut short": (lambda: image(size=(900, 900))[:200], "damaged"),
    "many pixels": (lambda: image(size=(9000, 9000), mode="1", colour=0), "million pixels"),
    "large": (lambda: image() + bytes(attachments.FILE_LIMIT), "10 MB"),
    "a damaged PDF": (lambda: b"%PDF-1.7 and no more", "damaged"),
    "a restricted PDF": (lambda: pdf("a", password=""), "encrypted"),
    "a long PDF": (lambda: pdf(*"a" * 51), "51 pages"),
}


def kept(data):
    [file] = clean_files([Upload("a.png", data)])
    return file.media_type, Image.open(BytesIO(b64decode(file.data)))


def sent(scope, *uploads, message="Look", **options):
    with scoped(scope):
        run = start_run(scope, message=message, uploads=uploads, wake_worker=False, **options)
        transitions.complete(run)
    return run


def count(scope, model=AttachedFile):
    with scoped(scope):
        return model.objects.count()


@pytest.mark.parametrize(("make", "cause"), REFUSED.values(), ids=REFUSED)
def test_a_file_is_judged_by_its_content(make, cause):
    with pytest.raises(Refusal, match=rf"“a\.png”.*{cause}"):
        clean_files([Upload("a.png", make())])


@pytest.mark.parametrize(
    ("kind", "stored"), [("PNG", "PNG"), ("JPEG", "JPEG"), ("GIF", "PNG"), ("WEBP", "PNG")]
)
def test_an_image_gets_the_type_of_its_content(kind, stored):
    media_type, picture = kept(image(kind))
    assert (media_type, picture.format) == (f"image/{stored.lower()}", stored)


def test_a_photograph_is_turned_upright_made_smaller_and_loses_its_metadata():
    exif = Image.Exif()
    exif[0x0112], exif[0x013B] = 6, "Ana"  # Its orientation and its author.
    _, picture = kept(image("JPEG", (4000, 3000), exif=exif))
    assert (picture.size, dict(picture.getexif())) == ((1500, 2000), {})


@pytest.mark.parametrize("kind", ["JPEG", "WEBP", "PNG"])
def test_a_photograph_with_a_faulty_tag_is_still_turned_upright(kind):
    exif = Image.Exif()
    exif[0x0112], exif[0x010F] = 6, "Maker"
    faulty = exif.tobytes().replace(b"\x01\x0f\x00\x02", b"\x01\x1a\x00\x02")  # Its resolution.
    assert faulty != exif.tobytes()
    assert kept(image(kind, exif=faulty))[1].size == (30, 40)


@pytest.mark.parametrize(
    ("mode", "colour", "level"), [("RGBA", (0, 0, 0, 0), 255), ("I;16", 257 * 100, 100)]
)
def test_transparent_and_deep_images_keep_their_look(mode, colour, level):
    assert kept(image(mode=mode, colour=colour))[1].getpixel((0, 0)) == (level,) * 3


def test_the_log_holds_a_files_id_and_not_its_data(scope):
    run = sent(scope, PHOTO, message=" ")
    with scoped(scope):
        said, file = json.loads(RunEvent.objects.get().data), AttachedFile.objects.get()
    assert [(x["ref"], x["data"]) for x in said["attachments"]] == [(str(file.pk), "")]
    assert (said["text"], run.conversation.title) == ("See the attached file.", "photo.png")


def test_a_message_and_a_conversation_hold_only_so_much(scope, monkeypatch):
    with pytest.raises(Refusal, match=r"6 files\. The limit is 5"):
        sent(scope, *[PHOTO] * 6)
    same = {"conversation_id": sent(scope, Upload("a.pdf", pdf(*"a" * 49))).conversation_id}
    with pytest.raises(TooLarge, match=r"50 pages.*new conversation"):
        sent(scope, PHOTO, PHOTO, **same)
    for name, limit in [
        ("MAX_BYTES", "MB of files"),
        ("MAX_FILES", "1 files"),
    ]:
        monkeypatch.setattr(attachments, name, 1)
        with pytest.raises(TooLarge, match=limit):
            sent(scope, PHOTO, **same)
    sent(scope, **same)
    assert (count(scope), count(scope, Run)) == (1, 2)


def test_a_resend_is_the_same_run_only_with_the_same_files(scope):
    first = sent(scope, PHOTO, idempotency_key="k")
    assert start_run(scope, message="Look", uploads=[PHOTO], idempotency_key="k") == first
    for uploads in ([], [Upload("photo.png", image(colour="red"))]):
        with pytest.raises(Conflict, match="another message"):
            start_run(scope, message="Look", uploads=uploads, idempotency_key="k")
    assert count(scope) == 1


def test_a_file_is_served_to_its_sender_alone_and_never_as_a_page(owner, tenant, make_member):
    member = Member(owner)
    run = sent(member.scope, Upload('a"; b=é.html', image()), Upload("b.png", pdf("a")))
    urls = [f"/chats/files/{each['id']}" for each in summarise_run(run)["attachments"]]
    picture, document = map(member.client.get, urls)
    assert (
        picture["Content-Disposition"] == "inline; filename*=utf-8''a%22%3B%20b%3D%C3%A9.html.png"
    )
    assert document["Content-Disposition"] == 'attachment; filename="b.png.pdf"'
    assert (picture["Content-Type"], document["Content-Type"]) == ("image/png", "application/pdf")
    assert "sandbox" in document["Content-Security-Policy"]
    assert Member(make_member(tenant, "admin")).client.get(urls[0]).status_code == 404


def test_files_are_exported_and_go_with_their_conversation_or_their_person(scope, owner):
    runs = [sent(scope, PHOTO, PHOTO) for _ in range(3)]
    user_id = f"member:{owner.user_id}"
    rows = json.loads("".join(export_data(scope, user_id=user_id)))["tables"]["agents_attachedfile"]
    assert [b64decode(row["data"])[1:4] for row in rows] == [b"PNG"] * 6
    delete_conversation(scope, conversation_id=runs[0].conversation_id)
    assert count(scope) == 4
    set_retention(scope, days=30)
    with scoped(scope):
        old = Conversation.objects.filter(pk=runs[1].conversation_id)
        old.update(updated_at=timezone.now() - timedelta(days=31))
    expire_conversations(scope)
    assert count(scope) == 2
    erase_data(scope, user_id=user_id, confirmation=confirmation_for(scope))
    assert count(scope) == 0


def test_an_estimate_counts_pages_and_not_bytes():
    def most(**fields):
        files = (Attachment(name="a", **fields),) if fields else ()
        return estimates.max_input_tokens(
            Request(messages=[UserMessage(text="a", attachments=files)])
        )

    small, large = (most(media_type="image/png", data="A" * n) for n in (4, 4_000_000))
    assert small == large > most() + estimates.IMAGE_TOKENS
    assert (
        most(media_type="application/pdf", data="A", pages=9) > most() + 9 * estimates.PAGE_TOKENS
    )


def test_with_no_model_the_answer_says_that_the_file_was_not_read(scope, monkeypatch):
    run = start_run(scope, message="add 24 cola", uploads=[PHOTO], wake_worker=False)
    perform_run(run.tenant_id, run.pk)
    summary = summarise_run(find_run(scope, run.pk))
    assert ("cannot read “photo.png”" in summary["text"], summary["tool_calls"]) == (True, [])
