import numpy as np
import pytest

from analysis.datasets.reading import read_dataset
from analysis.datasets.split import split_dataset
from analysis.errors import InputError
from analysis.settings import DataSettings
from tests.helpers import blob_image, blob_set, save, write


def split(root, seed=0, **settings):
    return split_dataset(*read_dataset(root, DataSettings(**settings)), seed)


@pytest.mark.parametrize(("images", "training"), [(2, 1), (7, 3), (30, 5)])
def test_five_images_train_but_never_more_than_half(tmp_path, images, training):
    result = split(blob_set(tmp_path, images), duplicate_similarity=1)
    assert (len(result.training), len(result.scored)) == (training, images - training)
    assert not set(result.training) & set(result.scored)


def test_training_images_have_objects_and_unlike_looks(tmp_path):
    for number in range(36):
        pixels, mask, _ = blob_image(number, empty=number >= 30)
        save(tmp_path / f"{number}.png", (pixels * (0.2, 0.6, 1)[number % 3]).astype(np.uint8))
        save(tmp_path / f"{number}_mask.png", mask)
    for seed in range(5):
        picked = [int(name[:-4]) for name in split(tmp_path, seed, training_images=3).training]
        assert max(picked) < 30
        assert {number % 3 for number in picked} == {0, 1, 2}


@pytest.mark.parametrize(
    "text",
    [
        "1.png\n3.png\n",
        "\ufeff3\r\n\r\n1\r\n",
        "images\\1.PNG\n./images/3.png",
        "# mine\n/old/place/images/1.png\n3.jpg\n3.png",
        "1.png\n3.png\n".encode("utf-16"),
    ],
)
def test_a_list_of_training_images_wins(tmp_path, text):
    write(blob_set(tmp_path) / "train.txt", text)
    assert split(tmp_path).training == ("images/1.png", "images/3.png")


def test_a_listed_image_that_is_not_there_names_its_line(tmp_path):
    write(blob_set(tmp_path) / "train.txt", "1.png\nnine.png")
    with pytest.raises(InputError, match=r"train\.txt, line 2: 'nine\.png'"):
        split(tmp_path)


def test_near_duplicates_of_training_images_are_not_scored(tmp_path):
    write(blob_set(tmp_path, 4) / "train.txt", "0.png")
    pixels, mask, _ = blob_image(0)
    copies = {"dark": lambda x: x // 2, "flipped": np.fliplr, "moved": lambda x: np.roll(x, 1, 0)}
    for name, change in copies.items():
        save(tmp_path / f"images/{name}.jpg", change(pixels))
        save(tmp_path / f"masks/{name}.png", change(mask))
    result = split(tmp_path)
    assert set(result.withheld) >= {f"images/{name}.jpg" for name in copies}
    assert result.scored


@pytest.mark.parametrize("seed", range(3))
def test_no_patient_is_on_both_sides(real_data, seed):
    result = split(real_data / "brain", seed)
    trained, scored = (
        {n.split("/")[0] for n in names} for names in (result.training, result.scored)
    )
    assert not trained & scored
    assert (len(result.training), len(trained | scored)) == (5, 14)
    assert len(result.scored) >= 105


def test_the_box_floor_leaves_small_objects_detectable(tmp_path):
    blob_set(tmp_path, 2)
    assert split(tmp_path).box_floor == 0.005
    for number in range(2):
        save(tmp_path / f"masks/{number}.png", np.pad(np.ones((4, 4), "u1"), [(0, 60), (0, 76)]))
    assert split(tmp_path).box_floor == 8 / (64 * 80)
