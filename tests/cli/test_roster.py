import unicodedata

import pytest

from doorward.cli.roster import read_roster
from doorward.errors import DoorwardError

CLEAN = """\
name,photo,reason,expires
Invité 1,photos/a.jpg,"Barred, twice",2041-06-25
Subject 2,photos/b.jpg,,
"""


def roster_of(folder, text, encoding="utf-8"):
    (folder / "list.csv").write_bytes(text.encode(encoding))
    return read_roster(folder / "list.csv")


def content(roster):
    assert not roster.rejections
    return [[(e.name, e.photo, e.reason, e.expires) for e in own] for own in roster.people]


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace(",", ";").replace("Barred;", "Barred,"),
        "sep=\t\n" + CLEAN.replace(",", "\t").replace("Barred\t", "Barred,"),
        'Watch list "June",,,\n,,,\n' + CLEAN.replace("\n", "\n,,,\n\n"),
        CLEAN.replace("name,photo,reason,expires", " Name , PHOTO,Reason,Expiry date,"),
        CLEAN.replace("photos/", " photos\\").replace("2041-06-25", "25/06/2041"),
        unicodedata.normalize("NFD", CLEAN),
        CLEAN.replace("Subject 2", "name,photo,reason,expires\nSubject 2").replace(",,\n", ""),
    ],
    ids=["windows", "mac", "semicolons", "tabs", "title", "headings", "paths", "nfd", "joined"],
)
def test_a_list_reads_the_same_however_it_was_saved(tmp_path, text):
    clean = content(roster_of(tmp_path, CLEAN))
    assert clean[0][0][:3] == ("Invité 1", tmp_path / "photos/a.jpg", "Barred, twice")
    assert content(roster_of(tmp_path, text)) == clean


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be"])
def test_a_spreadsheets_unicode_text_reads_the_same(tmp_path, encoding):
    text = "\ufeff" + CLEAN.replace(",", "\t").replace("Barred\t", "Barred,").replace("\n", "\r\n")
    assert content(roster_of(tmp_path, text, encoding)) == content(roster_of(tmp_path, CLEAN))


@pytest.mark.parametrize("name", ["list.xlsx", "list.XLS", "list.ods"])
def test_a_workbook_is_told_to_be_saved_as_csv(tmp_path, name):
    (tmp_path / name).write_bytes(b"PK\x03\x04")
    with pytest.raises(DoorwardError, match=r"is a workbook: save .*CSV"):
        read_roster(tmp_path / name)


def test_each_bad_row_is_refused_by_its_number_and_the_rest_are_kept(tmp_path):
    rows = [
        "Title",
        "name,photo,reason,expires,notes",
        'Subject 1,a.jpg,"Two\nlines",',
        "Subject 2,b.jpg,,01/02/2041",
        ",c.jpg",
        "Subject 4",
        "Subject 5,e.jpg,Barred, twice,2041-06-25,x",
        "SUBJECT 1,f.jpg,Another reason",
        "subject 1,g.jpg",
    ]
    roster = roster_of(tmp_path, "\n".join(rows))
    assert [[entry.place for entry in own] for own in roster.people] == [["row 3", "row 9"]]
    causes = ["ambiguous", "no name", "no photo", "more cells", "differs from that of row 3"]
    for number, (rejection, cause) in enumerate(zip(roster.rejections, causes, strict=True), 4):
        assert rejection.place == f"row {number}"
        assert cause in rejection.reason
    assert roster.ignored_columns == ["notes"]


def test_a_photo_is_found_whichever_way_its_accent_is_stored(tmp_path):
    photo = tmp_path / unicodedata.normalize("NFD", "é.jpg")
    photo.touch()
    assert roster_of(tmp_path, "name,photo\nSubject 1,é.jpg").people[0][0].photo.exists()


@pytest.mark.parametrize(
    ("text", "encoding", "cause"),
    [
        (CLEAN, "cp1252", "not Unicode text, as line 2 shows.*alphabet.*CSV UTF-8"),
        ("", "utf-8", "no row of headings"),
        ("Subject 1,a.jpg", "utf-8", "no row of headings"),
        ("name,photo\n", "utf-8", "names nobody"),
        ("name,photo,image\n", "utf-8", "more than one photo column"),
        ('name,photo\n"Subject 1,a.jpg\nSubject 2,b.jpg\n', "utf-8", "Row 2 has a quote"),
    ],
)
def test_a_file_that_cannot_be_read_says_why(tmp_path, text, encoding, cause):
    with pytest.raises(DoorwardError, match=cause):
        roster_of(tmp_path, text, encoding)
