import os
import unicodedata

import pytest

from doorward.errors import DoorwardError
from doorward.media.folders import is_photo, list_media, list_photos, photos_by_person
from doorward.media.photos import encode_jpeg
from tests.support.clips import card, write_clip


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


@pytest.mark.parametrize(
    ("name", "person"), [("Subject 1", "Subject 1"), ("Subject 1.2",) * 2, ("a.mp4", "a")]
)
def test_a_photo_is_known_by_its_content(tmp_path, name, person):
    (photo := tmp_path / name).write_bytes(encode_jpeg(card()))
    (tmp_path / "README").write_text("P1 is the car park.\n")
    os.mkfifo(tmp_path / "pipe")
    assert is_photo(photo)
    assert list_photos(tmp_path) == list_media(tmp_path) == [photo]
    assert photos_by_person(tmp_path) == {person: [photo]}


@pytest.mark.parametrize("name", ["recording", "recording.001", "recording.jpg"])
def test_so_is_a_video(tmp_path, name):
    video = write_clip(tmp_path / "a.mp4", [card()] * 2).rename(tmp_path / name)
    assert not is_photo(video)
    assert list_media(tmp_path) == [video]


def test_a_stream_of_jpegs_is_a_video_and_a_damaged_photo_is_still_a_photo(tmp_path):
    (tmp_path / "a.mjpg").write_bytes(encode_jpeg(card()) * 3)
    (tmp_path / "b.jpg").write_bytes(b"damaged")
    assert [is_photo(path) for path in list_media(tmp_path)] == [False, True]


def test_a_missing_folder_is_named(tmp_path):
    with pytest.raises(DoorwardError, match="absent"):
        photos_by_person(tmp_path / "absent")
