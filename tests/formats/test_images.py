"""Sizes read off headers that Pillow wrote."""

import io

import PIL.Image
import pytest

from tb_plugin_msinsight.formats.images import image_record

ENCODINGS = [
    ("PNG", "RGB", {}),
    ("GIF", "P", {}),
    ("BMP", "RGB", {}),
    ("JPEG", "RGB", {}),
    ("JPEG", "L", {"progressive": True, "comment": b"\xff\xc0 is not a frame here"}),
    ("WEBP", "RGB", {}),
    ("WEBP", "RGB", {"lossless": True}),
    ("WEBP", "RGBA", {}),
]


@pytest.mark.parametrize(("name", "mode", "options"), ENCODINGS)
def test_header_outranks_the_stated_size_unless_it_is_cut_off(name, mode, options):
    buffer = io.BytesIO()
    PIL.Image.new(mode, (300, 7)).save(buffer, name, **options)
    encoded = buffer.getvalue()

    image = image_record(encoded, (7, 300), 0, 0)
    assert (image.width, image.height, image.media_type) == (300, 7, f"image/{name.lower()}")
    cut_off = [image_record(encoded[:length], (1, 2), 0, 0) for length in range(200)]
    assert {(image.width, image.height) for image in cut_off} == {(1, 2), (300, 7)}
