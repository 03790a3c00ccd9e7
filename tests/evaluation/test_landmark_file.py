import numpy as np
import pytest

from doorward.errors import DoorwardError
from doorward.evaluation.landmark_file import read_landmarks
from doorward.evaluation.protocol import read_protocol

CLEAN = """\
name,tag,x00,y00,x01,y01,x02,y02,x03,y03,x04,y04
a/one,0,10,10,20,10,20,20,10,20,15.5,15
two,0,30,30,50,30,50,50,30,50,0,0
"""


@pytest.fixture
def read(tmp_path):
    def shapes(text, probe="a/two.jpg"):
        (tmp_path / "protocol.csv").write_text(f"image,person\na/one.jpg,1\n{probe},1")
        (tmp_path / "landmarks.csv").write_text(text, "utf-8")
        found = read_landmarks(tmp_path / "landmarks.csv", read_protocol(tmp_path / "protocol.csv"))
        return list(found.shapes.values())

    return shapes


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        CLEAN.replace(",", ";").replace(".", ","),
        CLEAN.replace("x0", "X_").replace("name", "Image").replace(",0,0", ",,"),
        CLEAN.replace("a/one", "A\\One.JPG").replace(",0,0", ",NA,NA"),
        CLEAN + CLEAN + "unlisted,0,1,2,3,4,5,6,7,8,9,9",
    ],
    ids=["clean", "decimal commas", "headings", "names", "more rows"],
)
def test_landmarks_read_the_same_however_they_were_saved(read, text):
    first, second = read(text)
    assert first.tolist() == [10 + 10j, 20 + 10j, 20 + 20j, 10 + 20j, 15.5 + 15j]
    assert np.allclose(second, 2 * first + 10 + 10j)  # With its hidden point filled in.


def test_a_point_that_the_gallery_never_shows_is_left_out(read):
    assert [len(shape) for shape in read(CLEAN.replace("15.5,15", "0,0"))] == [4, 4]


def test_a_shape_that_is_mostly_hidden_is_no_face(read):
    assert len(read(CLEAN.replace("30,30,50,30", "0,0,0,0"))) == 1


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (CLEAN.replace("15.5", "left"), "row 2: 'left' is not a coordinate"),
        (CLEAN.replace("15.5", "1e99"), "not a coordinate"),
        (CLEAN.replace("15.5", '"1,550"'), "ambiguous"),
        (CLEAN.replace(",0,0", ""), "row 3: It is cut short"),
        (CLEAN.replace("two", ""), "row 3: It has no name"),
        (CLEAN.replace("y04", "z04"), "an x and a y column"),
        (CLEAN.replace("two", "a/one"), "row 3: An earlier row"),
        (CLEAN.replace("a/one", "b/one"), "no landmarks for any gallery photo"),
    ],
)
def test_a_file_that_cannot_be_read_says_why(read, text, cause):
    with pytest.raises(DoorwardError, match=cause):
        read(text)


def test_a_name_that_fits_two_photos_is_refused(read):
    with pytest.raises(DoorwardError, match="fits both"):
        read(CLEAN.replace("a/one", "one"), probe="b/one.jpg")
