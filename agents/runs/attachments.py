"""Checks a message's files by their content, and holds a conversation to what a model can take."""

from base64 import b64encode
from collections.abc import Sequence
from io import BytesIO

from PIL import ExifTags, Image, ImageOps, UnidentifiedImageError

from agents.kernel.messages import Attachment
from agents.models import AttachedFile, Conversation, Run
from memory.files.pdf import count_pages, is_pdf
from memory.files.uploads import MEGABYTE, Upload
from tenants.errors import Invalid, TooLarge

PDF = "application/pdf"
ACCEPTED = ("image/png", "image/jpeg", "image/gif", "image/webp", PDF)
FILE_LIMIT = 10 * MEGABYTE
FILES_IN_A_MESSAGE = 5
# Every file goes to the model again with each later message.
MOST_FILES, MOST_BYTES, MOST_PAGES = 20, 20 * MEGABYTE, 50

FORMATS = ("PNG", "JPEG", "GIF", "WEBP")
PIXEL_LIMIT = 64_000_000
LONGEST_SIDE = 2000
PNG_LIMIT = 3 * MEGABYTE  # A larger one is a photograph, and is kept as JPEG.


def checked_files(uploads: Sequence[Upload]) -> list[AttachedFile]:
    """Unsaved rows. It takes a while, so call it outside any transaction."""
    if len(uploads) > FILES_IN_A_MESSAGE:
        raise Invalid(f"The message has {len(uploads)} files. The limit is {FILES_IN_A_MESSAGE}.")
    for upload in uploads:
        upload.check_size(FILE_LIMIT)
    return [_checked(upload) for upload in uploads]


def attach_files(run: Run, files: Sequence[AttachedFile]) -> tuple[Attachment, ...]:
    """Save them with a run whose conversation is locked. Gives what the log keeps of them."""
    if files:
        _check_room(run.conversation, files)
    for file in files:
        file.tenant_id, file.run = run.tenant_id, run
        file.save()
    return tuple(
        Attachment(name=x.name, media_type=x.media_type, pages=x.pages, ref=str(x.pk))
        for x in files
    )


def _checked(upload: Upload) -> AttachedFile:
    if image := redrawn(upload):
        (media_type, data), pages = image, 1
    elif is_pdf(upload.data):
        media_type, data, pages = PDF, upload.data, count_pages(upload, most_pages=MOST_PAGES)
    else:
        raise Invalid(f"“{upload.name}” cannot be attached: it is no PNG, JPEG, GIF, WebP or PDF.")
    return AttachedFile(
        name=upload.name,
        media_type=media_type,
        size=len(data),
        pages=pages,
        data=b64encode(data).decode(),
    )


def _check_room(conversation: Conversation, new: Sequence[AttachedFile]) -> None:
    held = AttachedFile.objects.filter(run__conversation=conversation).only("size", "pages")
    files = [*held, *new]
    for total, most, limit in (
        (len(files), MOST_FILES, f"{MOST_FILES} files"),
        (sum(file.size for file in files), MOST_BYTES, f"{MOST_BYTES // MEGABYTE} MB of files"),
        (sum(file.pages for file in files), MOST_PAGES, f"{MOST_PAGES} pages and images"),
    ):
        if total > most:
            way_out = "Start a new conversation." if len(files) > len(new) else "Attach less."
            raise TooLarge(f"A conversation can hold {limit}, and this would be more. {way_out}")


def redrawn(upload: Upload) -> tuple[str, bytes] | None:
    """The media type and the bytes, or None if it is no image of an allowed format."""
    too_many = TooLarge(f"“{upload.name}” has more than {PIXEL_LIMIT // 10**6} million pixels.")
    try:
        with Image.open(BytesIO(upload.data), formats=FORMATS) as image:
            if image.width * image.height > PIXEL_LIMIT:
                raise too_many
            is_photograph = image.format in ("JPEG", "MPO")
            flat = _flattened(image)
    except UnidentifiedImageError:
        return None
    except Image.DecompressionBombError:
        raise too_many from None
    except (OSError, SyntaxError, ValueError, EOFError):
        raise Invalid(f"“{upload.name}” is damaged, and cannot be read as an image.") from None
    if not is_photograph and len(png := _saved(flat, "PNG")) <= PNG_LIMIT:
        return "image/png", png
    return "image/jpeg", _saved(flat, "JPEG")


def _flattened(image: Image.Image) -> Image.Image:
    """Its first frame, on white: models differ in what they put behind a transparent one."""
    image.draft("RGB", (LONGEST_SIDE, LONGEST_SIDE))
    orientation = image.getexif().get(ExifTags.Base.Orientation, 1)
    if image.mode == "I;16":  # Converting would clip it to white.
        image = image.point(lambda value: value / 257)
    coloured = image.convert("RGBA")
    coloured.thumbnail((LONGEST_SIDE, LONGEST_SIDE))
    flat = Image.new("RGB", coloured.size, "white")
    flat.paste(coloured, mask=coloured)
    # Turning the original would write all its metadata again, and fail on any faulty tag.
    flat.getexif()[ExifTags.Base.Orientation] = orientation
    ImageOps.exif_transpose(flat, in_place=True)
    return flat


def _saved(image: Image.Image, kind: str) -> bytes:
    output = BytesIO()
    image.save(output, kind, quality=85)
    return output.getvalue()
