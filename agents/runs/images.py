"""Draws an image anew: upright, of a size that every model takes, and without its metadata."""

from io import BytesIO

from PIL import ExifTags, Image, ImageOps, UnidentifiedImageError

from memory.files.uploads import MEGABYTE, Upload
from tenants.errors import Invalid, TooLarge

FORMATS = ("PNG", "JPEG", "GIF", "WEBP")
PIXEL_LIMIT = 64_000_000
LONGEST_SIDE = 2000
PNG_LIMIT = 3 * MEGABYTE  # A larger one is a photograph, and is kept as JPEG.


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
