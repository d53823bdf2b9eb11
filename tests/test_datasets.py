import re

import numpy as np
import pytest
from PIL import Image

from analysis.datasets.images import read_pixels
from analysis.datasets.layout import find_layout
from analysis.datasets.masks import read_mask
from analysis.datasets.reading import read_dataset
from analysis.errors import InputError
from analysis.settings import DataSettings
from flimcore import UNKNOWN
from tests.helpers import blob_image, blob_set, save, voc, write


def pairs(layout):
    return {source.image: source.truth for source in layout.sources}


def touch(root, *paths):
    for path in paths:
        write(root / path, "")
    return root


@pytest.mark.parametrize(
    ("image", "truth"),
    [
        ("orig/{}.png", "label/{}.png"),
        ("imgs/{}.png", "gts/{}_label.png"),
        ("{}.tif", "{}_mask.tif"),
        ("img_{}.JPG", "mask_{}.PNG"),
        ("JPEGImages/a{}.jpg", "SegmentationClass/a{}.png"),
        ("JPEGImages/a{}.jpg", "Annotations/a{}.xml"),
        ("CVC-Original/{}.png", "Ground Truth/{}.png"),
        ("microscopy/é {}.v2.png", "GT/é {}.v2.png"),
        ("images/train/x.{}.jpg", "labels/train/x.{}.txt"),
        ("{}.jpg", "{}.txt"),
        ("case{}/image.png", "case{}/mask.png"),
        ("images/p{}/1.png", "masks/p{}/1.png"),
        ("p{}/images/1.png", "p{}/masks/1.png"),
        ("set{}_images/1.png", "set{}_masks/1.png"),
        ("ISIC_{}.jpg", "ISIC_{}_segmentation.png"),
        ("tumour-segmentation/images/{}.png", "tumour-segmentation/masks/{}.png"),
    ],
)
def test_images_find_their_truth(tmp_path, image, truth):
    expected = {image.format(number): truth.format(number) for number in (1, 2, 11)}
    clutter = [".DS_Store", "Thumbs.db", "__MACOSX/1.png", "._1.png", "classes.txt", "README.txt"]
    layout = find_layout(touch(tmp_path, *expected, *expected.values(), *clutter))
    assert pairs(layout) == expected
    assert layout.unused == layout.problems == []


def test_an_image_never_takes_another_patients_mask(tmp_path):
    layout = find_layout(touch(tmp_path, "a/1.png", "a/1_mask.png", "b/1.png", "c/1_mask.png"))
    assert pairs(layout) == {"a/1.png": "a/1_mask.png", "b/1.png": None}
    assert layout.unused == ["c/1_mask.png"]


def test_masks_outrank_boxes(tmp_path):
    layout = find_layout(touch(tmp_path, "images/1.png", "masks/1.png", "labels/1.txt"))
    assert layout.sources[0].truth == "masks/1.png"


def test_two_masks_for_one_image_are_refused_by_name(tmp_path):
    with pytest.raises(InputError, match=r"gt/1\.png and masks/1\.png"):
        read_dataset(touch(tmp_path, "images/1.png", "masks/1.png", "gt/1.png"))


@pytest.mark.parametrize(
    ("folders", "patients"),
    [
        (["a", "a", "b"], 2),
        (["all/a/t1", "all/a/t2", "all/b/t1"], 2),
        (["train/images", "test/images", "val/images"], 0),
        (["BraTS_Training_1", "BraTS_Training_2", "BraTS_Training_3"], 3),
        (["train/a", "test/a", "test/b"], 2),
    ],
)
def test_folders_are_patients_unless_they_name_a_role_or_a_split(tmp_path, folders, patients):
    files = [f"{f}/{n}{end}.png" for n, f in enumerate(folders) for end in ("", "_mask")]
    found = {pair.patient for pair in find_layout(touch(tmp_path, *files)).sources}
    assert len(found - {None}) == patients


def test_linked_folders_are_followed_but_not_in_circles(tmp_path):
    root = touch(tmp_path / "set", "masks/1.png")
    (root / "images").symlink_to(touch(tmp_path / "elsewhere", "1.png"))
    (root / "masks" / "loop").symlink_to(root)
    assert [pair.image for pair in find_layout(root).sources] == ["images/1.png"]


@pytest.mark.parametrize("suffix", [".png", ".tif"])
def test_sixteen_bit_colour_keeps_every_bit(tmp_path, suffix):
    pixels = np.random.default_rng(0).integers(0, 65536, (6, 7, 3), np.uint16)
    save(tmp_path / f"a{suffix}", pixels)
    np.testing.assert_array_equal(read_pixels(tmp_path / f"a{suffix}"), pixels)


def test_exif_rotation_turns_images_and_masks_alike(tmp_path):
    _, mask, _ = blob_image(0)
    exif = Image.Exif()
    exif[0x0112] = 6
    Image.fromarray(np.rot90(mask)).save(tmp_path / "a.jpg", exif=exif, quality=95)
    np.testing.assert_array_equal(read_pixels(tmp_path / "a.jpg")[..., 0] > 127, mask > 0)
    np.testing.assert_array_equal(read_mask(tmp_path / "a.jpg")[0], mask > 0)


def outlined(mask):
    """As Pascal VOC has them: a class's index, with a void outline."""
    indices = mask // 255 * 15
    indices[0] = 255
    image = Image.fromarray(indices)
    image.putpalette(np.repeat(np.arange(256), 3).tolist())
    return image


def palette(mask):
    image = Image.fromarray(mask // 255)
    image.putpalette([68, 1, 84, 253, 231, 37])
    return image


@pytest.mark.parametrize(
    ("name", "make"),
    [
        ("ones.png", lambda mask: Image.fromarray(mask // 255)),
        ("bits.png", lambda mask: Image.fromarray(mask > 0)),
        ("ids.png", lambda mask: Image.fromarray((mask > 0).astype(np.uint16) * 256)),
        ("green.png", lambda mask: Image.fromarray(np.dstack([0 * mask, mask, 0 * mask]))),
        ("opaque.png", lambda mask: Image.fromarray(mask).convert("RGBA")),
        ("alpha.png", lambda mask: Image.fromarray(np.dstack([0 * mask] * 3 + [mask]))),
        ("palette.png", palette),
        ("optimized.png", lambda mask: Image.fromarray(mask).convert("RGB").quantize()),
        ("outlined.png", outlined),
        ("float.tif", lambda mask: Image.fromarray((mask > 0).astype(np.float32))),
        ("bits.tif", lambda mask: Image.fromarray(mask > 0)),
        ("palette.tif", palette),
        ("mask.bmp", Image.fromarray),
        ("mask.pgm", Image.fromarray),
        ("lossy.jpg", Image.fromarray),
    ],
)
def test_masks_read_alike_in_any_form(tmp_path, name, make):
    _, mask, _ = blob_image(0)
    make(mask).save(tmp_path / name)
    np.testing.assert_array_equal(read_mask(tmp_path / name)[0], mask > 0)


def test_a_stack_is_refused_and_not_cut_to_its_first_page(tmp_path):
    page = Image.new("L", (4, 4))
    page.save(tmp_path / "a.tif", save_all=True, append_images=[page])
    with pytest.raises(InputError, match="2 pages"):
        read_pixels(tmp_path / "a.tif")


@pytest.mark.parametrize(
    "store",
    [
        lambda grey: (grey * (4095 / 255)).round().astype(np.uint16),
        lambda grey: grey.astype(np.uint16) * 257,
        lambda grey: grey.astype(np.float32) / 255,
        lambda grey: np.dstack([grey] * 3),
    ],
)
def test_grey_gives_one_image_however_it_is_stored(tmp_path, store):
    pixels, mask, _ = blob_image(0)
    save(tmp_path / "a.tif", store(pixels[..., 0]))
    save(tmp_path / "a_mask.png", mask)
    image = read_dataset(tmp_path)[0].load("a.tif").image
    np.testing.assert_allclose(image, pixels[..., :1] / 255, atol=2e-4)


def test_depths_may_mix_within_a_set(tmp_path):
    blob_set(tmp_path, 2)
    save(tmp_path / "images/1.png", blob_image(0)[0].astype(np.uint16) * 257)
    dataset, _ = read_dataset(tmp_path)
    images = [dataset.load(name).image for name in dataset.entries]
    np.testing.assert_allclose(*images, atol=1e-3)


def test_a_speck_is_small_in_itself_and_beside_the_largest_object(tmp_path):
    masks = np.zeros((2, 64, 80), np.uint8)
    masks[:, 50:53, 50:53] = 1
    masks[0, :20, :20] = masks[0, 30:34, :5] = 1
    blob_set(tmp_path, 2)
    for number, mask in enumerate(masks):
        save(tmp_path / f"masks/{number}.png", mask)
    dataset, _ = read_dataset(tmp_path)
    assert [(len(entry.boxes), entry.specks) for entry in dataset.images] == [(2, 1), (1, 0)]
    assert dataset.load("images/0.png").classes[51, 51] == UNKNOWN
    assert read_dataset(tmp_path, DataSettings(speck_pixels=0))[0].images[0].specks == 0


def boxes_in(root, name, text):
    save(root / "a.png", blob_image(0)[0])
    write(root / name, text)
    return read_dataset(root)[0].images[0].boxes


BOX = (20, 16, 60, 48)


@pytest.mark.parametrize(
    ("name", "text", "boxes"),
    [
        ("a.xml", voc([BOX]), (BOX,)),
        ("a.xml", voc([BOX], (0, 0)).encode("utf-16"), (BOX,)),
        ("a.xml", "\n" + voc([BOX]).upper(), (BOX,)),
        ("a.xml", voc([(-5, 0.5, 90, 9.5)]), ((0, 0.5, 80, 9.5),)),
        ("a.xml", voc([]), ()),
        ("a.txt", "0 0.5 0.5 0.5 0.5", (BOX,)),
        ("a.txt", "\ufeff\r\n3\t.5  .5 5e-1 .5 \r\n\r\n", (BOX,)),
        ("a.txt", "0,0.5,0.5,0.5,0.5\n0; 0.5; 0.5; 0.5; 0.5", (BOX, BOX)),
        ("a.txt", "0 0.25 0.25 0.75 0.25 0.5 0.75", (BOX,)),
        ("a.txt", "0 0.5 0.5 1.001 1.001", ((0, 0, 80, 64),)),
        ("a.txt", "", ()),
    ],
)
def test_boxes_are_read_half_open_and_clipped(tmp_path, name, text, boxes):
    assert boxes_in(tmp_path, name, text) == boxes


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("a.xml", voc([BOX])[:-20], "not valid XML"),
        ("a.xml", voc([BOX], (128, 160)), "drawn on 160×128"),
        ("a.xml", voc([(90, 0, 99, 9)]), "object 1: the box has no area"),
        ("a.xml", "<annotations><image/></annotations>", "no Pascal VOC file"),
        ("a.txt", "\n0 40 32 40 32", "line 2 has values outside 0 to 1"),
        ("a.txt", "0 0,5 0,5 0,5 0,5", "'0,5' is no number"),
        ("a.txt", "0 0.5 0.5 0.5", "line 1 has 4 values"),
        ("a.txt", "0 nan 0.5 0.5 0.5", "'nan' is no number"),
    ],
)
def test_bad_boxes_are_refused_with_file_and_cause(tmp_path, name, text, cause):
    with pytest.raises(InputError, match=f"{name}.*{re.escape(cause)}"):
        boxes_in(tmp_path, name, text)


def test_a_file_that_changes_after_the_survey_is_noticed(tmp_path):
    dataset, _ = read_dataset(blob_set(tmp_path, 2))
    save(tmp_path / "masks/0.png", blob_image(5)[1])
    with pytest.raises(InputError, match="has changed"):
        dataset.load("images/0.png")


@pytest.mark.parametrize(
    ("name", "images", "with_objects", "patients", "truth"),
    [
        ("schisto", 10, 10, 0, "masks"),
        ("brain", 210, 184, 14, "masks"),
        ("planes", 39, 39, 0, "masks"),
        ("polyps", 100, 100, 0, "masks"),
        ("signs", 64, 64, 0, "Pascal VOC boxes"),
        ("bleeding", 494, 261, 0, "YOLO boxes"),
    ],
)
def test_real_sets_hold_what_their_publishers_say(
    real_data, name, images, with_objects, patients, truth
):
    entries = read_dataset(real_data / name)[0].images
    assert len(entries) == images
    assert sum(bool(entry.boxes) for entry in entries) == with_objects
    assert len({entry.patient for entry in entries} - {None}) == patients
    assert {entry.truth_format for entry in entries} == {truth}
