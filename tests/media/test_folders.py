import unicodedata

import pytest

from doorward.errors import DoorwardError
from doorward.media.folders import list_media, list_photos, photos_by_person


def make(folder, *names):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).touch()


def test_photos_come_in_natural_order_without_junk(tmp_path):
    make(tmp_path, "10.jpg", "2.JPG", "b.heic", "A.png", "more/1.jpg", "clip.MOV")
    make(tmp_path, ".DS_Store", "Thumbs.db", "._2.JPG", "__MACOSX/2.jpg", "@eaDir/2.jpg", "a.txt")
    (tmp_path / "loop").symlink_to(tmp_path)
    names = [str(path.relative_to(tmp_path)) for path in list_photos(tmp_path)]
    assert names == ["2.JPG", "10.jpg", "A.png", "b.heic", "more/1.jpg"]
    assert set(list_media(tmp_path)) - set(list_photos(tmp_path)) == {tmp_path / "clip.MOV"}


def test_both_spellings_of_an_accent_are_one_person(tmp_path):
    make(tmp_path, "Invité 1/a.jpg", unicodedata.normalize("NFD", "Invité 1/b.jpg"))
    people = photos_by_person(tmp_path)
    assert list(people) == ["Invité 1"]
    assert sorted(path.name for path in people["Invité 1"]) == ["a.jpg", "b.jpg"]


def test_a_loose_photo_is_named_by_its_file_and_an_empty_folder_is_kept(tmp_path):
    make(tmp_path, "person-01.jpg", "person-02/Thumbs.db", ".git/a.jpg")
    assert photos_by_person(tmp_path) == {
        "person-01": [tmp_path / "person-01.jpg"],
        "person-02": [],
    }


def test_a_missing_folder_is_named(tmp_path):
    with pytest.raises(DoorwardError, match="absent"):
        photos_by_person(tmp_path / "absent")
