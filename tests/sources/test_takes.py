"""Which class, time, person and split a folder and its tables give each recording."""

import pytest
from openpyxl import Workbook

from evsynth.errors import UserError
from evsynth.sources.takes import takes_in

HEADER = "file,class,start,end,group,split"
ROWS = "p1/a.npz,wave,0.5,1.5,x,train\np1/a.npz,clap,62,63,x,train\np2/b.npz,clap,,,y,test\n"
EXPECTED = [
    ("wave", (0.5, 1.5), "x", "train"),
    ("clap", (62, 63), "x", "train"),
    ("clap", None, "y", "test"),
]


@pytest.fixture
def takes(tmp_path):
    def takes(tables=(), recordings="p1/a.npz p2/b.npz"):
        for name, content in (dict.fromkeys(recordings.split(), "") | dict(tables)).items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return [(take.class_name, take.span, take.group, take.split) for take in takes_in([tmp_path])]

    return takes


@pytest.mark.parametrize(
    "table",
    [
        f"file,class,t_start,t_end,subject,set\n{ROWS}",
        f"Filename,Label,From,To,Participant ID,Split,lighting\n{ROWS}",
        f"path,gesture,start (s),stop_sec,person,subset,#frames\n{ROWS}",
        f"{HEADER}\n{ROWS}".replace(",", "\t"),
        f"label,{HEADER}\n" + "".join(f"7,{row}\n" for row in ROWS.splitlines()),
        f"{HEADER}\n{ROWS}".replace("62,63", "1:02,00:01:03.0"),
        f"{HEADER}\n{ROWS}".replace("end", "duration").replace("1.5", "1").replace("63", "1"),
        "file,class,start_ms,endTime_usec,user,split\na,wave,500,1500000,x\na,clap,62000,63e6\nb,clap,,,y,test",
        "\ufeffMy labels;;\r\n\r\nGroup;Class;FILE;Start;End;Note;Split\r\nX;wave;p1\\a.npz;0,5;1,5;ok\r\n"
        ";;;;\r\nx;Clap;a;62;63\r\ny;clap;./p2/b.npz;;;;Testing\r\n",
    ],
)
def test_columns_as_people_name_them(takes, table):
    assert [(name.lower(), *rest) for name, *rest in takes({"labels.csv": table})] == EXPECTED


@pytest.mark.parametrize(
    "names",
    ["study_labels.csv", "labels (1).csv", "Labels.TSV", "meta/sheet1.csv", "labels.csv,labels (1).csv"],
)
def test_a_table_is_found_by_its_header(takes, names):
    assert takes(dict.fromkeys(names.split(","), f"{HEADER}\n{ROWS}")) == EXPECTED


def test_a_workbook(takes, tmp_path):
    book = Workbook()
    book.active.append(["About this study"])
    sheet = book.create_sheet()
    for line in [HEADER, *ROWS.splitlines()]:
        sheet.append([float(cell) if cell[:1].isdigit() else cell or None for cell in line.split(",")])
    book.save(tmp_path / "labels.xlsx")
    assert takes({"~$labels.xlsx": "Excel's lock"}) == EXPECTED


def test_notes_and_other_tables_are_passed_over(takes):
    others = {
        "sums.csv": "file,md5\na.npz,ab\n",
        "README.txt": "Each file has a class\nRecording setup\nlab one two",
    }
    others["wave/a.csv"] = "Recording subject 3\nt x y p\n1 2 3 1\n"
    assert takes(others, "wave/a.npz") == [
        ("wave", None, f"wave/a.{kind}", "train") for kind in ("csv", "npz")
    ]


def test_a_table_may_give_only_people_and_splits(takes):
    found = takes({"splits.csv": "file,subject,split\nb.npz,y,test"}, "wave/a.npz clap/b.npz")
    assert found == [("clap", None, "y", "test"), ("wave", None, "wave/a.npz", "train")]


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ("file,class\nc.npz,wave\n", "line 2: 0 recordings are named 'c.npz'"),
        ("file,class\na.npz,wave\n", r"p2/b\.npz has no class"),
        ("file,class,start,end\na.npz,wave,soon,1\n", "line 2: start is 'soon'"),
        ("file,class,start_frame,end_frame\na.npz,wave,0,1\n", "the column 'start_frame' may give"),
        ("file,class,anfang,ende\na.npz,wave,0,1\n", "the column 'anfang' may give"),
        ("file,class,teil\na.npz,wave,test\n", "the column 'teil' may give"),
        ("file,klasse,start,end\na,wave,0,1\nb,wave,0,1\n", "the column 'klasse' may give"),
        ("file,class\n", "no row under it"),
        ('file,class,start_ms,end_ms\na,wave,0,"1,500"\n', "1,500 may group thousands"),
        ("file,class,split\na.npz,wave,2\n", "the split is '2'"),
        ("file,class,start,from\na.npz,wave,0,1\n", "both 'start' and 'from'"),
        ("file,class\na.npz,wave\na.npz,clap\n", "each needs a start and an end"),
        ("file,class,start,end\na,wave,0,2\na,clap,1,3\n", "label the same time"),
        ("file,class\na,A\nb,a\n", "'A' and 'a' differ only in case"),
        ('file,class\na.npz,"wave\nagain"\n', "line 2: the class is 'wave.*plain name"),
        ("a.npz,wave\n", "no header with the columns file, class"),
        ("file,class\na,wave\n".encode("utf-16"), "UTF-8"),
    ],
)
def test_faults_in_a_table_are_named(takes, table, message):
    with pytest.raises(UserError, match=message):
        takes({"labels.csv": table})


@pytest.mark.parametrize(("name", "message"), [("labels.ods", "cannot read"), ("labels.xlsx", "no workbook")])
def test_a_table_that_cannot_be_read_is_not_passed_over(takes, name, message):
    with pytest.raises(UserError, match=message):
        takes({name: "?"})


@pytest.mark.parametrize(
    ("recordings", "expected"),
    [
        ("car/a.npz train/a.npz", "car:train train:train"),
        ("invalid/a.npz valid/a.npz", "invalid:train valid:train"),
        ("bus/p1/a.npz car/p1/a.npz train/p1/a.npz", "bus:train car:train train:train"),
        ("test/train/a.npz test/car/a.npz train/car/a.npz", "car:test train:test car:train"),
        ("test/wave/a.npz wave/a.npz", "wave:test wave:train"),
        ("wave/test/a.npz wave/train/a.npz", "wave:test wave:train"),
        ("Train/Wave/a.npz test/wave/a.npz", "Wave:train Wave:test"),
    ],
)
def test_a_folder_called_train_may_be_a_class(takes, recordings, expected):
    assert [f"{name}:{split}" for name, _, _, split in takes((), recordings)] == expected.split()


@pytest.mark.parametrize(
    ("recordings", "message"),
    [
        ("A/a.npz a/a.npz", "differ only in case"),
        ("hand_wave/a.npz Hand-wave/a.npz", "differ only in case or spacing"),
        ("test/a.npz wave/a.npz", "a class or a split"),
        ("train/wave/a.npz extra/wave/a.npz", "a class or a split"),
    ],
)
def test_folders_that_could_mean_two_things_are_refused(takes, recordings, message):
    with pytest.raises(UserError, match=message):
        takes((), recordings)
