"""The public data sets, in the forms that users hold them."""

import hashlib
import shutil
import struct
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import numpy as np
import pytest

from evsynth.errors import UserError
from evsynth.sources.download import fetch
from evsynth.sources.source import Download

# Class 8 twice, an overlap, and the class that is left out.
ROWS = [(8, 0, 10_000), (8, 12_000, 20_000), (9, 18_000, 30_000), (11, 30_000, 40_000)]
T = np.arange(0, 40_000, 100)
X, Y, P = T // 100 % 128, T // 1000, T // 100 % 2


def original(folder, trial):
    folder.mkdir(parents=True, exist_ok=True)
    body = np.stack([X << 17 | Y << 2 | P << 1 | 1, T], axis=1).astype("<u4").tobytes()
    header = b"#!AER-DAT3.1\r\n#Format: RAW\r\n#Source 1: DVS128\r\n#!END-HEADER\r\n"
    (folder / f"{trial}.aedat").write_bytes(
        header + struct.pack("<hh6i", 1, 1, 8, 4, 0, *[len(T)] * 3) + body
    )
    lines = ["class,startTime_usec,endTime_usec", *(",".join(map(str, row)) for row in ROWS)]
    (folder / f"{trial}_labels.csv").write_text("\r\n".join(lines))


def tonic(folder, trial):
    (folder / trial).mkdir(parents=True)
    for number, start, end in ROWS[1:]:
        events = np.stack([X, Y, P, (T - start) / 1000], axis=1)[(start <= T) & (end > T)]
        np.save(folder / trial / f"{number - 1}.npy", events)


def spikingjelly(folder, trial):
    for k, (number, start, end) in enumerate(ROWS):
        inside, target = (start <= T) & (end > T), folder / f"events_np/train/{number - 1}"
        target.mkdir(parents=True, exist_ok=True)
        np.savez(target / f"{trial}_{k}.npz", t=T[inside], x=X[inside], y=Y[inside], p=P[inside])


@pytest.mark.parametrize("packed", [False, True])
@pytest.mark.parametrize(("form", "rolls"), [(original, 2), (tonic, 1), (spikingjelly, 2)])
def test_dvs_gesture_in_every_form(ingested, tmp_path, form, rolls, packed):
    for trial in ["user23_led", "user24_fluorescent_led"]:
        form(tmp_path / "data", trial)
    data = (
        shutil.make_archive(tmp_path / "packed", "gztar", tmp_path / "data") if packed else tmp_path / "data"
    )
    real, _ = ingested("dvs-gesture", data)
    assert {(row.group, row.split) for row in real.rows} == {("user23", "train"), ("user24", "test")}
    assert [row.class_name for row in real.split("train")] == ["forearm roll"] * rolls + ["air drums"]
    drums, inside = real.clip(real.split("train")[-1]), (T >= 18_000) & (T < 30_000)
    assert np.array_equal(
        [drums.t, drums.x, drums.y, drums.p], [T[inside] - 18_000, X[inside], Y[inside], P[inside]]
    )


def test_the_real_gesture_sample(ingested, samples):
    real, _ = ingested("dvs-gesture", samples / "dvs-gesture-sample.tar.gz")
    assert len(real) == 15
    assert all(3e6 < row.duration_us < 8e6 for row in real.rows)
    place = {row.class_name: real.clip(row).x.mean() for row in real.rows if row.group == "user18"}
    assert place["right hand wave"] < place["left hand wave"]


def test_n_mnist_as_its_two_archives(ingested, tmp_path):
    (tmp_path / "archives").mkdir()
    for split in ("Train", "Test"):
        for digit in "37":
            (tmp_path / split / digit).mkdir(parents=True)
            (tmp_path / split / digit / "1.bin").write_bytes(bytes([int(digit), 0, 128, 0, 9]))
        shutil.make_archive(tmp_path / "archives" / split, "zip", tmp_path, split)
    real, _ = ingested("n-mnist", tmp_path / "archives", classes=["7", "3"])
    found = [(row.split, row.label, int(real.clip(row).x[0])) for row in real.rows]
    assert found == [("train", 1, 3), ("train", 0, 7), ("test", 1, 3), ("test", 0, 7)]
    with pytest.raises(UserError, match="no training clips of class '0', '1', '2', '4'"):
        ingested("n-mnist", tmp_path / "archives")


CONTENT = bytes(range(256)) * 10_000


@pytest.fixture
def server():
    """A download whose server answers as `moods` says, and notes the offsets that it is asked for."""
    moods, offsets = [], []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            mood = moods.pop(0)
            offsets.append(int(self.headers["Range"].removeprefix("bytes=").rstrip("-")))
            body = {"empty": b"", "no ranges": CONTENT, "page": b"<html>"}.get(mood, CONTENT[offsets[-1] :])
            self.send_response({"empty": 202, "no ranges": 200, "page": 200}.get(mood, 206))
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body[: len(body) // 2] if mood == "cut" else body)

    with HTTPServer(("127.0.0.1", 0), Handler) as http:
        threading.Thread(target=http.serve_forever, kwargs={"poll_interval": 0.01}).start()
        url = f"http://127.0.0.1:{http.server_port}/1"
        yield Download("set.tar.gz", url, hashlib.md5(CONTENT).hexdigest()), moods, offsets
        http.shutdown()


@pytest.mark.parametrize("second", ["fine", "no ranges"])
def test_a_broken_download_resumes(server, tmp_path, second):
    download, moods, offsets = server
    moods += ["cut", second]
    with pytest.raises(OSError, match=f"broke off.*{download.url}.*--data"):
        fetch([download], tmp_path)
    assert not (tmp_path / download.name).exists()
    for _ in range(2):
        assert (fetch([download], tmp_path) / download.name).read_bytes() == CONTENT
    assert offsets == [0, len(CONTENT) // 2]


@pytest.mark.parametrize(("mood", "message"), [("empty", "answered 202"), ("page", "not the archive")])
def test_a_wrong_answer_leaves_nothing(server, tmp_path, mood, message):
    download, moods, _ = server
    moods.append(mood)
    with pytest.raises(OSError, match=f"{message}.*--data"):
        fetch([download], tmp_path)
    assert not list(tmp_path.iterdir())
