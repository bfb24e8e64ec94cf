"""Small PDFs and images."""

from io import BytesIO

from django.core.files.uploadedfile import SimpleUploadedFile
from PIL import Image
from pypdf import PdfWriter
from pypdf.generic import DecodedStreamObject, DictionaryObject, NameObject

HANDBOOK = [
    "Opening hours\nThe shop opens at eight and closes at six. On Sundays it stays shut.",
    "Returns\nA customer may bring goods back within 28 days, with the receipt, for a refund.",
    "Safety\nThe fire extinguisher hangs behind the till. The alarm is tested on Mondays.",
]


def pdf(*pages, password=None):
    """A page is its text, or as bytes its drawing instructions. "" is a page with no text."""
    writer = PdfWriter()
    font = _named(Type="/Font", Subtype="/Type1", BaseFont="/Helvetica")
    for text in pages:
        page, stream = writer.add_blank_page(595, 842), DecodedStreamObject()
        if isinstance(text, str):
            lines = " ".join(f"({line}) Tj T*" for line in text.splitlines())
            text = f"BT /F1 12 Tf 16 TL 50 780 Td {lines} ET".encode()
        stream.set_data(text)
        page[NameObject("/Resources")] = _named(Font=_named(F1=font))
        page.replace_contents(stream.flate_encode())
    if password is not None:
        writer.encrypt(password, owner_password="owner", algorithm="AES-128")
    writer.write(output := BytesIO())
    return output.getvalue()


def image(kind="PNG", size=(40, 30), colour="teal", mode="RGB", **options):
    Image.new(mode, size, colour).save(output := BytesIO(), kind, **options)
    return output.getvalue()


def posted(name, data):
    return SimpleUploadedFile(name, data)


def _named(**entries):
    return DictionaryObject(
        {
            NameObject(f"/{k}"): NameObject(v) if isinstance(v, str) else v
            for k, v in entries.items()
        }
    )
