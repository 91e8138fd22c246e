import io

import cv2
import numpy as np
import PIL.Image
import pillow_heif
import pytest
from PIL import ExifTags

from platewatch.app.stills import images
from platewatch.app.stills.images import ImageError, ImageTooLargeError, decode_image, read_image

Turn = PIL.Image.Transpose


def picture():
    """Four unequal quarters, so that any turn, mirror or swap of channels shows."""
    quarters = np.array([[(220, 30, 30), (30, 200, 30)], [(30, 30, 220), (240, 240, 240)]])
    return PIL.Image.fromarray(quarters.astype(np.uint8).repeat(32, 0).repeat(64, 1))


def encode(image, kind, **options):
    (pillow_heif.from_pillow(image) if kind == "HEIF" else image).save(
        file := io.BytesIO(), format=kind, **options
    )
    return file.getvalue()


def assert_shows(decoded, original):
    expected = np.asarray(original.convert("RGB"))[..., ::-1]
    assert (decoded.dtype, decoded.shape) == (np.uint8, expected.shape)
    assert np.abs(decoded - expected.astype(int)).mean() < 4


@pytest.mark.parametrize("kind", images.FORMATS)
def test_every_format_gives_the_same_pixels(kind):
    assert_shows(decode_image(encode(picture(), kind)), picture())


@pytest.mark.parametrize(
    ("mode", "kind"),
    [("CMYK", "JPEG"), ("L", "JPEG"), ("RGBA", "PNG"), ("LA", "PNG"), ("P", "PNG")],
)
def test_every_colour_mode_becomes_bgr(mode, kind):
    converted = picture().convert(mode)
    assert_shows(decode_image(encode(converted, kind)), converted)


@pytest.mark.parametrize("kind", ["PNG", "TIFF", "PPM"])
def test_sixteen_bit_grey_is_scaled_not_clipped_to_white(kind):
    grey = picture().convert("L")
    deep = PIL.Image.fromarray(np.asarray(grey).astype(np.uint16) * 257)
    assert_shows(decode_image(encode(deep, kind)), grey)


def test_a_picture_of_many_strips_keeps_every_pixel():
    noise = np.random.default_rng(0).integers(0, 256, (801, 703, 3), np.uint8)
    assert (decode_image(encode(PIL.Image.fromarray(noise), "BMP")) == noise[..., ::-1]).all()


def test_black_text_on_a_transparent_ground_stays_visible():
    pixels = np.zeros((2, 2, 4), np.uint8)
    pixels[0, :, 3] = 255
    assert decode_image(encode(PIL.Image.fromarray(pixels), "PNG"))[:, 0, 0].tolist() == [0, 255]


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "WEBP", "TIFF"])
@pytest.mark.parametrize(
    ("orientation", "stored_as"),
    [(2, Turn.FLIP_LEFT_RIGHT), (3, Turn.ROTATE_180), (6, Turn.ROTATE_90), (8, Turn.ROTATE_270)],
)
def test_a_photo_turned_by_exif_is_upright(kind, orientation, stored_as):
    exif = PIL.Image.Exif()
    exif[ExifTags.Base.Orientation] = orientation
    assert_shows(decode_image(encode(picture().transpose(stored_as), kind, exif=exif)), picture())


def test_a_file_is_read_whatever_its_name(tmp_path):
    path = tmp_path / "车牌 номер.png"
    path.write_bytes(encode(picture(), "JPEG"))
    assert_shows(read_image(path), picture())


@pytest.mark.parametrize("kind", images.FORMATS)
@pytest.mark.parametrize("kept", [0.02, 0.5, 0.9])
def test_a_truncated_picture_is_an_error_and_not_half_grey(kind, kept):
    noise = np.random.default_rng(0).integers(0, 256, (64, 64, 3), np.uint8)
    data = encode(PIL.Image.fromarray(noise), kind)
    with pytest.raises(ImageError, match=r"^car: .*(truncated|not a picture)"):
        decode_image(data[: int(kept * len(data))], "car")


@pytest.mark.parametrize(("data", "cause"), [(b"", "empty"), (b"<html>", "not a picture")])
def test_other_bytes_are_named_for_what_they_are(data, cause):
    with pytest.raises(ImageError, match=cause):
        decode_image(data)


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(ImageError, match=r"gone\.jpg: No such file"):
        read_image(tmp_path / "gone.jpg")


@pytest.mark.filterwarnings("ignore::PIL.Image.DecompressionBombWarning")
@pytest.mark.parametrize("side", [9_000, 10_000, 60_000])
def test_too_many_pixels_are_refused_from_the_header_alone(side):
    with pytest.raises(ImageTooLargeError, match="80 megapixels"):
        decode_image(f"P6 {side} {side} 255 ".encode())


def test_too_many_bytes_are_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(images, "MAX_BYTES", 2**20)
    (tmp_path / "big.jpg").write_bytes(bytes(2**20 + 1))
    with pytest.raises(ImageTooLargeError, match="1 MiB"):
        read_image(tmp_path / "big.jpg")


@pytest.mark.parametrize("channels", [slice(0, 3), 1])
@pytest.mark.parametrize(
    ("suffix", "kind", "white"),
    [
        (".png", np.uint16, 1023),
        (".png", np.uint16, 4095),
        (".tif", np.uint16, 1023),
        (".tif", np.int32, 255),
        (".tif", np.float32, 1),
        (".tif", np.float32, 255),
    ],
)
def test_deep_samples_are_scaled_by_the_range_that_they_use(suffix, kind, white, channels):
    bgr = np.asarray(picture())[..., ::-1]
    deep = (bgr[..., channels] / 255 * white).astype(kind)
    file = cv2.imencode(suffix, deep, [cv2.IMWRITE_TIFF_COMPRESSION, 1] * (suffix == ".tif"))[1]
    expected = picture().getchannel("G") if channels == 1 else picture()
    assert_shows(decode_image(file.tobytes()), expected)


@pytest.mark.parametrize("progressive", [False, True])
def test_a_jpeg_that_lacks_only_its_end_marker_is_whole(progressive):
    noise = np.random.default_rng(0).integers(0, 255, (64, 128, 3), np.uint8)
    jpeg = encode(PIL.Image.fromarray(noise), "JPEG", progressive=progressive)
    assert np.array_equal(decode_image(jpeg[:-2]), decode_image(jpeg))
    with pytest.raises(ImageError, match="truncated"):
        decode_image(jpeg[:-200])
