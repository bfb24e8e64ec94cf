"""Validates attachments by their content, and limits a conversation's to what a model can take."""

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
ACCEPTED_TYPES = ("image/png", "image/jpeg", "image/gif", "image/webp", PDF)
FILE_LIMIT = 10 * MEGABYTE
MAX_MESSAGE_FILES = 5
# For a whole conversation, as every file goes to the model again with each later message.
MAX_FILES, MAX_BYTES, MAX_PAGES = 20, 20 * MEGABYTE, 50

IMAGE_FORMATS = ("PNG", "JPEG", "GIF", "WEBP")
PIXEL_LIMIT = 64_000_000
MAX_SIDE_PIXELS = 2000
PNG_LIMIT = 3 * MEGABYTE  # A larger one is a photograph, and is kept as JPEG.


def clean_files(uploads: Sequence[Upload]) -> list[AttachedFile]:
    """Unsaved rows. It takes a while, so call it outside any transaction."""
    if len(uploads) > MAX_MESSAGE_FILES:
        raise Invalid(f"The message has {len(uploads)} files. The limit is {MAX_MESSAGE_FILES}.")
    for upload in uploads:
        upload.check_size(FILE_LIMIT)
    return [_validate_file(upload) for upload in uploads]


def attach_files(run: Run, files: Sequence[AttachedFile]) -> tuple[Attachment, ...]:
    """Save them with a run whose conversation is locked. Gives what the log keeps of them."""
    if files:
        _check_conversation_limits(run.conversation, files)
    for file in files:
        file.tenant_id, file.run = run.tenant_id, run
        file.save()
    return tuple(
        Attachment(name=x.name, media_type=x.media_type, pages=x.pages, ref=str(x.pk))
        for x in files
    )


def _validate_file(upload: Upload) -> AttachedFile:
    if image := _reencode_image(upload):
        (media_type, data), pages = image, 1
    elif is_pdf(upload.data):
        media_type, data, pages = (PDF, upload.data, count_pages(upload, most_pages=MAX_PAGES))
    else:
        raise Invalid(f"“{upload.name}” cannot be attached: it is no PNG, JPEG, GIF, WebP or PDF.")
    return AttachedFile(
        name=upload.name,
        media_type=media_type,
        size=len(data),
        pages=pages,
        data=b64encode(data).decode(),
    )


def _check_conversation_limits(conversation: Conversation, new: Sequence[AttachedFile]) -> None:
    existing = AttachedFile.objects.filter(run__conversation=conversation).only("size", "pages")
    files = [*existing, *new]
    for total, maximum, limit in (
        (len(files), MAX_FILES, f"{MAX_FILES} files"),
        (sum(file.size for file in files), MAX_BYTES, f"{MAX_BYTES // MEGABYTE} MB of files"),
        (sum(file.pages for file in files), MAX_PAGES, f"{MAX_PAGES} pages and images"),
    ):
        if total > maximum:
            way_out = "Start a new conversation." if len(files) > len(new) else "Attach less."
            raise TooLarge(f"A conversation can hold {limit}, and this would be more. {way_out}")


def _reencode_image(upload: Upload) -> tuple[str, bytes] | None:
    """Its new media type and bytes, or None if it is not an image in an allowed format."""
    too_many = TooLarge(f"“{upload.name}” has more than {PIXEL_LIMIT // 10**6} million pixels.")
    try:
        with Image.open(BytesIO(upload.data), formats=IMAGE_FORMATS) as image:
            if image.width * image.height > PIXEL_LIMIT:
                raise too_many
            is_photograph = image.format in ("JPEG", "MPO")
            flat = _flatten(image)
    except UnidentifiedImageError:
        return None
    except Image.DecompressionBombError:
        raise too_many from None
    except (OSError, SyntaxError, ValueError, EOFError):
        raise Invalid(f"“{upload.name}” is damaged, and cannot be read as an image.") from None
    if not is_photograph and len(png := _encode(flat, "PNG")) <= PNG_LIMIT:
        return "image/png", png
    return "image/jpeg", _encode(flat, "JPEG")


def _flatten(image: Image.Image) -> Image.Image:
    """Its first frame, on white: models differ in what they put behind a transparent one."""
    image.draft("RGB", (MAX_SIDE_PIXELS, MAX_SIDE_PIXELS))
    orientation = image.getexif().get(ExifTags.Base.Orientation, 1)
    if image.mode == "I;16":  # Converting would clip it to white.
        image = image.point(lambda value: value / 257)
    coloured = image.convert("RGBA")
    coloured.thumbnail((MAX_SIDE_PIXELS, MAX_SIDE_PIXELS))
    flat = Image.new("RGB", coloured.size, "white")
    flat.paste(coloured, mask=coloured)
    # Turning the original would write all its metadata again, and fail on any faulty tag.
    flat.getexif()[ExifTags.Base.Orientation] = orientation
    ImageOps.exif_transpose(flat, in_place=True)
    return flat


def _encode(image: Image.Image, kind: str) -> bytes:
    output = BytesIO()
    image.save(output, kind, quality=85)
    return output.getvalue()
