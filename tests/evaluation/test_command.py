import re
import shutil

import numpy as np
import pytest

from doorward.evaluation.settings import methods_for
from doorward.matching.gallery import Gallery
from doorward.media.photos import read_photo
from doorward.pipeline.settings import AnalysisSettings
from doorward.pipeline.stills import PhotoAnalyser
from tests.support.faces_of import classic, face_of
from tests.support.people import nobody, photo


@pytest.fixture
def people(tmp_path):
    """A folder for each of two people, with three photos in each."""
    for person, take in np.ndindex(2, 3):
        path = tmp_path / f"people/Subject {person + 1}/{take}.jpg"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(photo(person + 1, take))
    return tmp_path / "people"


def test_every_matcher_runs_on_landmarks_with_no_photos(evaluate, shapes):
    records = evaluate(*shapes, "--compare", "--json").records
    assert [record["matcher"] for record in records] == methods_for("shape")
    for record in records:
        assert (record["probes"], record["strangers"], record["subjects"]) == (12, 8, 6)
        assert record["rank1"] == record["cmc"][0] >= (0.6 if "paper" in record["matcher"] else 1)
        assert record["cmc"] == sorted(record["cmc"])
        assert (record["false_alerts"], record["decided_by"]) == (0, "threshold")
        assert record["groups"]["odd"]["probes"] == 6
    assert {"ridge", "steps", "selected"} == set(records[2]["parameters"])


def test_a_groups_errors_are_its_own(evaluate, shapes):
    shapes[-1].write_text(re.sub("p1/[67],.*\n", "", shapes[-1].read_text()))
    [record] = evaluate(*shapes, "--json").records
    rates = {
        name: (group["hits"], group["missed_faces"]) for name, group in record["groups"].items()
    }
    assert rates == {"<b>even</b>": (1, 0), "odd": (4 / 6, 2)}


def test_the_report_is_one_page_in_which_names_stay_text(evaluate, shapes, tmp_path):
    result = evaluate(*shapes, "--report", tmp_path / "new/report")
    assert "not the daemon's decisions" in result.stdout
    [page] = (path.read_text() for path in (tmp_path / "new/report").iterdir())
    assert re.findall('src="(.{14})', page) == ["data:image/svg"] * 3
    assert "&lt;b&gt;even" in page
    assert "<td>refined-procrustes</td>" in page


@pytest.mark.parametrize(
    "options",
    [
        "--matcher tree --morph",
        "--matcher tree --features pixels",
        "--matcher one-against-all --features paper",
        "--matcher paper-tree --split k-means --features paper --preset frgc --no-sqi",
        "--matcher lars-en --features pixels",
        "--matcher fisher --features pixels --gallery-photos 2",
        "--matcher eigen --validation-photos 1",
        "--matcher procrustes --features shape",
    ],
)
def test_two_people_are_told_apart(evaluate, people, options):
    [record] = evaluate(people, *options.split(), "--json").records
    assert record["rank1"] == 1
    assert "hits" not in record


def test_morphs_are_enrolled_by_default_only_where_they_help(evaluate, people):
    def morphed(*options):
        records = evaluate(people, "--compare", "--json", *options).records
        return [record["matcher"] for record in records if record["morph"]]

    assert morphed("--features", "paper") == ["one-against-all", "paper-tree"]
    assert not morphed("--features", "paper", "--gallery-photos", 2)
    assert not morphed("--features", "paper", "--no-morph")
    assert not morphed()


def test_a_photo_with_no_face_is_a_miss(evaluate, people):
    (people / "Subject 1/1.jpg").write_bytes(nobody())
    (people / "Subject 1/2.jpg").write_bytes(b"?")
    result = evaluate(people, "--json")
    assert [(r["probes"], r["missed_faces"], r["cmc"]) for r in result.records] == [
        (4, 2, [0.5] * 2)
    ]
    assert "2.jpg: The file is not a photo" in result.stderr

    (people / "Subject 2/0.jpg").write_bytes(nobody())
    [record] = evaluate(people, "--json").records
    assert (record["unenrolled"], record["rank1"]) == (1, 0)

    (people / "Subject 1/0.jpg").write_bytes(nobody())
    assert "No face was found in any gallery photo" in evaluate(people, expect=1).stderr


def test_one_person_gets_a_result_where_one_is_defined(evaluate, people):
    shutil.rmtree(people / "Subject 2")
    result = evaluate(people, "--features", "shape", "--compare", "--json")
    ranks = {record["matcher"]: record["rank1"] for record in result.records}
    assert ranks == dict.fromkeys(["tree", "paper-tree", "nearest", "procrustes"], 1)
    assert "'lars-en' is left out. This matcher learns what sets people apart" in result.stderr


@pytest.mark.parametrize(
    ("options", "status", "cause"),
    [
        ("--matcher procrustes", 2, "add --features shape"),
        ("--features shape --morph", 2, "leave out --morph"),
        ("--matcher fisher", 1, "several different photos"),
        ("--gallery-photos 3", 1, "none is left as a probe"),
        ("--landmarks absent.csv", 1, "Cannot read"),
    ],
)
def test_what_makes_no_sense_is_refused(evaluate, people, options, status, cause):
    assert cause in evaluate(people, *options.split(), expect=status).stderr


def test_absent_photos_and_a_list_too_long_are_refused_before_any_work(evaluate, shapes, people):
    assert "There is no photo" in evaluate(shapes[0], expect=1).stderr
    assert "need MUCT's 76" in evaluate(*shapes, "--features", "pixels", expect=1).stderr
    for person in range(300):
        (people / f"person-{person}.jpg").touch()
    assert "at most 300 people" in evaluate(people, "--matcher", "lars-en", expect=1).stderr


def test_a_files_landmarks_take_the_detectors_place(evaluate, people, tmp_path):
    def write(shift):
        lines = ["name," + ",".join(f"x{point},y{point}" for point in range(76))]
        for person, take in np.ndindex(2, 3):
            values = (face_of(person + 1, take).landmarks + shift).view(float)
            lines.append(f"Subject {person + 1}/{take}," + ",".join(map(str, values)))
        (tmp_path / "points.csv").write_text("\n".join(lines))
        return people, "--landmarks", tmp_path / "points.csv", "--features", "pixels"

    assert evaluate(*write(0), "--json").records[0]["rank1"] == 1
    assert "mark no face within it" in evaluate(*write(-400), expect=1).stderr


@pytest.mark.parametrize("matcher", ["tree", "one-against-all", "lars-en"])
def test_alerts_on_templates_are_the_products_own(evaluate, people, matcher):
    rows = ["1/0.jpg,1,gallery", "1/1.jpg,1,probe", "2/0.jpg,2,stranger"]
    protocol = people / "protocol.csv"
    protocol.write_text("\nSubject ".join(["image,person,role", *rows]))
    [record] = evaluate(protocol, "--matcher", matcher, "--json").records

    profile = classic()
    gallery = Gallery.build({0: profile.encode(face_of(1))[None]}, profile.reference, matcher)
    camera = PhotoAnalyser(profile, lambda: gallery, AnalysisSettings())
    [probe], [stranger] = (
        camera.analyse(read_photo(people / f"Subject {r[:7]}")) for r in rows[1:]
    )
    assert (probe.subject, stranger.subject) == (0, None)
    assert (record["hits"], record["false_alerts"], record["decided_by"]) == (1, 0, "product")


def test_lars_en_on_pixels_names_most_of_orl(evaluate, data):
    options = "--matcher lars-en --features pixels --gallery-photos 4 --cropped --json"
    [record] = evaluate(data / "orl", *options.split()).records
    assert record["probes"] == 240
    assert record["rank1"] >= 0.88


def test_a_probe_that_is_a_copy_of_a_gallery_photo_is_pointed_out(evaluate, people):
    assert "copied_probes" not in evaluate(people, "--json").records[0]
    copy = shutil.copy(people / "Subject 1/0.jpg", people / "Subject 1/copy.jpg")
    assert evaluate(people, "--json").records[0]["copied_probes"] == [str(copy)]
    assert "copies of a gallery photo: 1." in evaluate(people).stdout
    assert "is one photo" in evaluate(copy, expect=1).stderr


def test_a_probe_that_is_named_as_someone_else_is_no_hit(evaluate, people):
    (people / "Subject 2/3.jpg").write_bytes(nobody())
    rows = ["1/0.jpg,1,gallery", "2/0.jpg,2,gallery", "1/1.jpg,1,probe", "2/1.jpg,1,probe"]
    protocol = people / "protocol.csv"
    protocol.write_text("\nSubject ".join(["image,person,role", *rows, "2/3.jpg,3,stranger"]))
    [record] = evaluate(protocol, "--json").records
    assert (record["hits"], record["decided_by"]) == (0.5, "product")


def test_validation_photos_choose_enough_components(evaluate, tmp_path):
    """Forty people of whom the first five components tell little."""
    rng, circle = np.random.default_rng(0), np.exp(2j * np.pi * np.arange(12) / 12)
    sways = rng.normal(0, 0.06, (5, 24))
    protocol, landmarks = ["image,person"], ["name" + "".join(f",x{n},y{n}" for n in range(12))]
    for person, own in enumerate(circle.view(float) + rng.normal(0, 0.01, (40, 24))):
        for take in range(5):
            shape = 200 + 100 * (own + rng.normal(size=5) @ sways)
            protocol.append(f"{person}-{take},{person}")
            landmarks.append(f"{person}-{take}," + ",".join(map(str, shape)))
    (tmp_path / "photos.csv").write_text("\n".join(protocol))
    (tmp_path / "points.csv").write_text("\n".join(landmarks))
    options = "--features shape --matcher fisher --gallery-photos 3 --validation-photos 1 --json"
    files = tmp_path / "photos.csv", "--landmarks", tmp_path / "points.csv"
    [record] = evaluate(*files, *options.split()).records
    assert record["parameters"]["components"] > 5
    assert record["rank1"] > 0.9
