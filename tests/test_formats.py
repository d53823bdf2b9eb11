"""Files as people have them give the clean file's result, or a message that names the cause."""

import json
import re
import struct
import zlib

import nibabel
import numpy as np
import pytest
import tifffile
from PIL import Image

import flimboard
from analysis.architectures import architecture_text, read_architecture
from analysis.datasets.images import read_pixels
from analysis.datasets.reading import read_dataset
from analysis.datasets.seeds import read_seeds, seeds_text
from analysis.errors import InputError
from analysis.settings import DataSettings
from tests.helpers import blob_image, blob_set, command, save, voc, write

PIXELS, MASK, BOX = blob_image(0)
SIX = np.dstack([PIXELS, PIXELS[::-1]]).astype(np.uint16) * 16


@pytest.mark.parametrize(
    ("expected", "stored", "options"),
    [
        (SIX, SIX, {}),
        (SIX, SIX.transpose(2, 0, 1), {}),
        (SIX, SIX.transpose(2, 0, 1), {"imagej": True, "metadata": {"axes": "CYX"}}),
        (SIX, SIX, {"planarconfig": "contig", "photometric": "minisblack", "compression": "lzw"}),
        (SIX[..., :4], SIX[..., :4], {"photometric": "rgb"}),
        (SIX[..., :3], SIX[..., :3].transpose(2, 0, 1), {"photometric": "rgb", "byteorder": ">"}),
        (PIXELS, np.dstack([PIXELS, 255 - MASK]), {"photometric": "rgb"}),
        (PIXELS[..., :1], 255 - PIXELS[..., 0], {"photometric": "miniswhite"}),
        (PIXELS[..., :1] / 2, PIXELS[..., 0] / 2, {}),
    ],
)
def test_tiffs_keep_every_channel_and_bit(tmp_path, expected, stored, options):
    tifffile.imwrite(tmp_path / "a.TIF", stored, **options)
    np.testing.assert_array_equal(read_pixels(tmp_path / "a.TIF"), expected)


@pytest.mark.parametrize("turn", range(1, 9))
def test_a_tiffs_orientation_is_applied_as_a_pngs_is(tmp_path, turn):
    exif = Image.Exif()
    exif[0x0112] = turn
    Image.fromarray(PIXELS).save(tmp_path / "a.png", exif=exif)
    tifffile.imwrite(tmp_path / "a.tif", PIXELS, extratags=[(0x0112, "H", 1, turn)])
    np.testing.assert_array_equal(read_pixels(tmp_path / "a.tif"), read_pixels(tmp_path / "a.png"))


@pytest.mark.parametrize(
    ("name", "mode"),
    [
        ("a.png", "RGBA"),
        ("a.BMP", "RGB"),
        ("a.ppm", "RGB"),
        ("a.pgm", "L"),
        ("a.png", "LA"),
        ("a.tif", "P"),
    ],
)
def test_pictures_read_as_pillow_shows_them(tmp_path, name, mode):
    image = Image.fromarray(PIXELS).convert(mode)
    image.save(tmp_path / name)
    pixels = np.broadcast_to(read_pixels(tmp_path / name), PIXELS.shape)
    np.testing.assert_array_equal(pixels, np.asarray(image.convert("RGB")))


def test_a_set_of_many_channels_trains_and_refuses_an_image_of_fewer(tmp_path):
    for number in range(2):
        pixels, mask, _ = blob_image(number)
        tifffile.imwrite(tmp_path / f"{number}.tif", np.tile(pixels, 14))
        save(tmp_path / f"{number}_mask.png", mask)
    model = flimboard.train(tmp_path)
    pixels, _, box = blob_image(7)
    np.testing.assert_allclose(model.predict(np.tile(pixels, 14)).boxes, [box], atol=3)
    with pytest.raises(InputError, match="is in colour, but each training image has 42 channels"):
        model.predict(pixels)


def claimed_png(width, height):
    def chunk(kind, data):
        return (
            struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))
        )

    header = chunk(b"IHDR", struct.pack(">IIBBBBB", width, height, 8, 0, 0, 0, 0))
    return b"\x89PNG\r\n\x1a\n" + header + chunk(b"IDAT", b"") + chunk(b"IEND", b"")


def test_limits_are_checked_from_the_header(tmp_path):
    write(tmp_path / "large.png", claimed_png(10_000, 10_000))
    write(tmp_path / "huge.png", claimed_png(100_000, 100_000))
    tifffile.imwrite(tmp_path / "deep.tif", shape=(400, 400, 300), dtype=np.uint8)
    header = nibabel.Nifti1Header()
    header.set_data_shape((2000, 2000, 2000))
    write(tmp_path / "long.nii", header.binaryblock + bytes(4))
    for name in ("large.png", "huge.png", "deep.tif", "long.nii#000"):
        with pytest.raises(InputError, match=f"{name.removesuffix('#000')} has.*limit"):
            read_pixels(tmp_path / name)


def test_volumes_are_sliced_alike_however_their_axes_are_stored(tmp_path):
    scan = np.random.default_rng(0).normal(size=(20, 24, 5)).astype(np.float32)
    labels = np.zeros(scan.shape, np.uint8)
    labels[2:8, 15:22, 3], labels[10:16, 1:6, 3] = 1, 4
    (tmp_path / "p1").mkdir()
    nibabel.save(nibabel.Nifti1Image(scan, np.eye(4)), tmp_path / "p1/case_flair.nii.gz")
    turned = nibabel.Nifti1Image(labels, np.eye(4)).as_reoriented([[2, -1], [0, 1], [1, -1]])
    nibabel.save(turned, tmp_path / "p1/case_seg.nii")
    dataset, _ = read_dataset(tmp_path, DataSettings(classes=1))
    assert [entry.boxes for entry in dataset.images] == [(), (), (), ((12, 2, 18, 9),), ()]
    example = dataset.load("p1/case_flair.nii.gz#003")
    assert set(example.pixels[example.classes == 1, 0]) == set(scan[labels == 1])
    assert (dataset.classes, {entry.patient for entry in dataset.images}) == (
        ("1", "4"),
        {"p1/case_flair.nii.gz"},
    )


def test_a_real_volume_finds_its_labels_whatever_their_name(real_data):
    dataset, _ = read_dataset(real_data / "brats-volume")
    labels = nibabel.load(real_data / "brats-volume/OTMultiClass.nii.gz").get_fdata()
    assert [bool(entry.boxes) for entry in dataset.images] == labels.any(axis=(0, 1)).tolist()


def two_classes(root):
    values = np.zeros(MASK.shape, np.uint8)
    values[:10, :10], values[30:50, 40:60] = 1, 2
    corners = [(0, 0, 10, 10), (40, 30, 60, 50)]
    save(root / "a.png", PIXELS)
    return values, corners


def coco(names, boxes, first_id=0):
    images = [
        {"id": n, "file_name": name, "width": 80, "height": 64}
        for n, name in enumerate(names, first_id)
    ]
    annotations = [
        {"id": n, "image_id": first_id, "category_id": n, "bbox": [x0, y0, x1 - x0, y1 - y0]}
        for n, (x0, y0, x1, y1) in enumerate(boxes)
    ]
    categories = [{"id": 0, "name": "cat"}, {"id": 1, "name": "Dog"}]
    return json.dumps({"images": images, "annotations": annotations, "categories": categories})


@pytest.mark.parametrize("form", ["values", "colours", "voc", "yolo", "coco", "csv"])
def test_one_class_can_be_chosen_among_several(tmp_path, form):
    values, corners = two_classes(tmp_path)
    colours = np.array([[0, 0, 0], [0, 255, 0], [255, 0, 0]], np.uint8)[values]
    name, content, chosen = {
        "values": ("a_mask.png", values, 2),
        "colours": ("a_mask.png", colours, "#FF0000"),
        "voc": ("a.xml", voc(corners).replace(">x<", ">cat<", 1).replace(">x<", ">dog<"), "dog"),
        "yolo": ("a.txt", "0 .0625 .078125 .125 .15625\n1 .625 .625 .25 .3125", 1),
        "coco": ("all.json", coco(["a.png"], corners), "dog"),
        "csv": ("all.csv", "image,label,x,y,w,h\na,cat,0,0,10,10\na,dog,40,30,20,20", "dog"),
    }[form]
    (write if isinstance(content, str) else save)(tmp_path / name, content)
    assert read_dataset(tmp_path)[0].images[0].boxes == tuple(corners)
    assert read_dataset(tmp_path, DataSettings(classes=chosen))[0].images[0].boxes == (corners[1],)
    with pytest.raises(InputError, match=r"classes asks for 'bird', but the truth in .* has"):
        read_dataset(tmp_path, DataSettings(classes="bird"))


def with_table(root, name, text):
    for image in ("a é.v1", "b", "c"):
        save(root / f"images/{image}.png", PIXELS)
    write(root / name, text)
    return read_dataset(root)[0]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("t.json", coco(["a é.v1.png", "b.png"], [(20, 16.5, 90, 48)])),
        ("t.JSON", "\ufeff" + coco([r"C:\x\images\A É.v1.PNG", "b.jpg"], [(20, 16.5, 80, 48)], 7)),
        ("t.csv", "image,x0,y0,x1,y1\nimages/a é.v1.png,20,16.5,80,48\nb.png,,,,"),
        (
            "t.csv",
            "\ufeffMy boxes\r\n\r\nImage;X1;Y1;X2;Y2\r\n\r\na é.v1;20;16,5;99;48\r\nb\r\n;;;;\r\n",
        ),
        (
            "t.tsv",
            "file_name\tx\ty\twidth\theight\na é.v1\t20\t16.5\t60\t31.5\nb\n".encode("utf-16"),
        ),
        (
            "t.csv",
            'filename,width,height,xmin,ymin,xmax,ymax\n"a é.v1.png",80,64,20,16.5,80,48\nb,80,64',
        ),
    ],
)
def test_tables_give_boxes_and_never_call_an_unlisted_image_empty(tmp_path, name, text):
    write(tmp_path / "detections.csv", "image,x0,y0,x1,y1,score\nc.png,1,1,9,9,0.5")
    write(tmp_path / "patients.csv", "image,age\nc.png,50")
    write(tmp_path / "package.json", "{")
    dataset = with_table(tmp_path, name, text)
    assert [entry.boxes for entry in dataset.images] == [((20, 16.5, 80, 48),), ()]
    assert dataset.images_without_truth == ("images/c.png",)


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("t.json", coco(["b.png"], [BOX])[:-9], "not valid JSON"),
        ("t.json", coco(["b.png"], [BOX]).replace('"bbox"', '"box"'), "lacks 'bbox'"),
        ("t.json", coco(["b.png"], [BOX]).replace("80", "160"), "drawn on 160×64"),
        ("t.json", coco(["b.png", "b.png"], [BOX]), "twice"),
        ("t.csv", "image,x0,y0,x1,y1\nb,0.1,0.1,0.5,0.5", "shares of the image"),
        ("t.csv", "image,x0,y0,x1,y1\nb,1,5,1,5,20,20", "line 2 has more cells"),
        ("t.csv", "image,x0,y0,x1,y1\n\nb,1,1,9,", "line 3, y1: '' is no number"),
        ("t.csv", "image,x0,y0,x1,y1\nb,30,30,10,10", "line 2: the box has no area"),
    ],
)
def test_a_bad_table_is_refused_with_its_cause(tmp_path, name, text, cause):
    with pytest.raises(InputError, match=f"{name}.*{re.escape(cause)}"):
        with_table(tmp_path, name, text)


@pytest.mark.parametrize(
    "text",
    [
        "2 4 3\n3 0 -1 1\n1 2 -1 0\n",
        "2 3 4\n3 0 -1 1 0\n1 2 -1 0 0",
        "\ufeff2;4;3\r\n\r\n3;0;-1;1\r\n1.0\t2.0\t-1\t0\r\n\r\n",
    ],
)
def test_seeds_files_read_alike_and_are_written_as_the_lab_has_them(tmp_path, text):
    write(tmp_path / "a", text)
    drawn = read_seeds(tmp_path / "a", (3, 4))
    assert drawn.tolist() == [[-1, -1, -1, 1], [-1, -1, -1, -1], [-1, 0, -1, -1]]
    assert seeds_text(drawn) == "2 4 3\n3 0 -1 1 0\n1 2 -1 0 0\n"


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("3 0 -1 1\n", "header"),
        ("2 4 3\n3 0 -1 1\n", "has 1 marked pixels, but its header says 2"),
        ("1 8 6\n3 0 -1 1\n", "drawn on 8×6"),
        ("1 4 3\n0 3 -1 1\n", "line 2: x 0, y 3 lies outside"),
        ("1 4 3\n0 0 -1 2\n", "line 2 has the label 2"),
    ],
)
def test_a_bad_seeds_file_is_refused_with_its_cause(tmp_path, text, cause):
    write(tmp_path / "a", text)
    with pytest.raises(InputError, match=cause):
        read_seeds(tmp_path / "a", (3, 4))


@pytest.mark.parametrize("name", ["dilated", "ships", "wide"])
def test_the_labs_architectures_go_in_and_out_unchanged(real_data, name):
    path = real_data / f"architectures/{name}-4-layers.json"
    theirs = json.loads(path.read_text())
    theirs.pop("apply_intrinsic_atrous", None)
    assert json.loads(architecture_text(*read_architecture(path))) == theirs


@pytest.mark.parametrize(
    ("old", "new", "named"),
    [
        ('"relu": true', '"relu": false', "layer1.relu = false"),
        ('"relu": true', '"skip_connection": [2]', "layer1.skip_connection"),
        ('"nlayers"', '"apply_intrinsic_atrous": true, "nlayers"', "apply_intrinsic_atrous = true"),
        ("max_pool", "median_pool", "layer1.pooling.type"),
        ('"kernel_size": [3, 3, 0]', '"kernel_size": [3, 3, 3]', r"kernel_size = \[3, 3, 3\]"),
        ('"nlayers": 4', '"nlayers": 5', "no layer5"),
        ('"noutput_channels": 32', '"noutput_channels": 99999', "channels must be from 1 to 1,024"),
    ],
)
def test_an_option_that_is_not_implemented_is_refused_by_name(real_data, tmp_path, old, new, named):
    text = json.dumps(json.loads((real_data / "architectures/ships-4-layers.json").read_text()))
    write(tmp_path / "arch.json", text.replace(old, new, 1))
    with pytest.raises(InputError, match=f"arch.json.*{named}"):
        read_architecture(tmp_path / "arch.json")


def test_check_lists_every_problem_at_once(tmp_path):
    root = blob_set(tmp_path / "set")
    assert "No problems" in command("check", root).stdout
    write(root / "images/0.png", "no image")
    save(root / "masks/1.png", MASK[:9])
    save(root / "gt/2.png", MASK)
    (root / "masks/3.png").unlink()
    write(root / "markers/1-seeds.txt", "1 80 64\n0 0 -1 7")
    write(root / "markers/4-seeds.txt", "1 80 64\n0 0 -1 1")
    write(root / "train.txt", "5\nnine\nten")
    done = command("check", root)
    problems = [line for line in done.stdout.splitlines() if line.startswith("Problem")]
    named = ["gt/2.png", "images/0.png", "masks/1.png", "1-seeds.txt", "'nine'", "'ten'"]
    assert all(name in line for name, line in zip(named, problems, strict=True))
    assert "images/3.png has no truth file" in done.stdout
    assert "1 pixel in images/4.png disagree" in done.stdout
    assert (done.returncode, done.stderr) == (2, f"Error: {root} has 6 problems to mend.\n")


@pytest.mark.parametrize(
    ("stored", "options"),
    [
        (MASK, {"photometric": "miniswhite"}),
        (255 - MASK, {"photometric": "miniswhite"}),
        (
            MASK,
            {"photometric": "palette", "colormap": np.tile(257 * np.arange(255, -1, -1), (3, 1))},
        ),
        (np.dstack([0 * MASK] * 3 + [MASK]), {"photometric": "rgb"}),
    ],
)
def test_inverted_and_transparent_tiff_masks_mark_the_object(tmp_path, stored, options):
    save(tmp_path / "a.png", PIXELS)
    tifffile.imwrite(tmp_path / "a_mask.tif", stored, **options)
    assert read_dataset(tmp_path)[0].images[0].boxes == (BOX,)


@pytest.mark.parametrize(("mask", "chosen"), [(255 - MASK, 0), (1 + MASK // 255, 2)])
def test_masks_that_mark_the_background_need_their_class_named(tmp_path, mask, chosen):
    save(tmp_path / "a.png", PIXELS)
    save(tmp_path / "a_mask.png", mask)
    with pytest.raises(InputError, match="seem to mark the background"):
        read_dataset(tmp_path)
    assert read_dataset(tmp_path, DataSettings(classes=chosen))[0].images[0].boxes == (BOX,)


def test_a_table_never_gives_one_folders_boxes_to_another(tmp_path):
    for name in ("day2/0.png", "day2/1.png"):
        save(tmp_path / name, PIXELS)
    write(tmp_path / "t.csv", "image,x0,y0,x1,y1\nday1/0.png,1,1,9,9\nday2/1.png,1,1,9,9")
    dataset, _ = read_dataset(tmp_path)
    assert (list(dataset.entries), dataset.unused) == (["day2/1.png"], ("day1/0.png in t.csv",))
