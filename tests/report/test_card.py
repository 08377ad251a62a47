import base64
import json
import re
import zlib

import pytest
from markdown_it import MarkdownIt
from ruamel.yaml import YAML

from evsynth.formats.dataset import write_dataset
from evsynth.formats.rows import Row
from evsynth.lineage import FURTHER, PRETRAIN, further_sources
from evsynth.report.publish import write_report


def contents(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_the_card_tells_source_terms_recipe_and_measures(built):
    _, matter, body = (built / "README.md").read_text().split("---\n", 2)
    assert YAML().load(matter)["license"] == "cc-by-4.0"
    html = MarkdownIt("commonmark").enable("table").render(body)
    for text in (
        "a public archive",
        "CC-BY-4.0",
        "ab" * 32,
        "clips_per_class",
        "87.5%",
        "96 of 100",
        "Limits",
    ):
        assert text in html
    assert "Waves | &lt;/script&gt;&lt;b&gt;x" in html and "<td>&lt;/script&gt;&lt;b&gt;x</td>" in html
    assert "<b>" not in html and "None" not in html


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_croissant_says_the_same(built):
    import mlcroissant

    metadata = mlcroissant.Dataset(built / "croissant.json").metadata
    assert not metadata.issues.errors
    assert metadata.license == ["https://spdx.org/licenses/CC-BY-4.0.html"]
    assert "ab" * 32 in (built / "croissant.json").read_text()


def test_the_same_inputs_give_the_same_bytes_anywhere(built, publish, tmp_path):
    assert contents(publish(tmp_path / "elsewhere")) == contents(built)


def test_no_copy_of_a_real_clip_is_stored(built):
    def header(name):
        packed = re.search(r',"(.*)"', (built / f"previews/{name}.js").read_text())[1]
        return json.loads(zlib.decompress(base64.b64decode(packed)).partition(b"\n")[0])

    assert [row["reason"] for row in header("build")["rejects"]] == ["wrong class", "empty"]
    assert len(header("rejects")) == 2


def test_simulated_clips_are_never_called_real(tmp_path, random_clip):
    provenance = {"kind": "generated", "source": {"name": "simulator", "real": False, "license": None}}
    write_dataset(tmp_path, [(random_clip(), Row(label=0, split="train"))], ["a"], provenance)
    write_report(tmp_path)
    card = (tmp_path / "README.md").read_text()
    assert "trained on simulated clips" in card and "real clips (" not in card
    assert "neither cleaned nor gated" in card and "license: unknown" in card


def test_every_source_is_on_the_card(tmp_path, random_clip):
    simulated = {"source": {"name": "simulator", "real": False}}
    digits = {"source": {"name": "digits", "real": True, "license": "CC-BY-SA-4.0", "credit": "their makers"}}
    provenance = simulated | further_sources([simulated | {FURTHER: [PRETRAIN]}], [digits, simulated])
    clips = [(random_clip(), Row(label=0, split="train"))]
    write_dataset(tmp_path, clips, ["a"], provenance | {"kind": "built"})
    write_report(tmp_path)
    card = (tmp_path / "README.md").read_text()
    assert "Unlabelled recordings" in card and "digits (their makers), under CC-BY-SA-4.0" in card
    assert "2 further sources" in card and "license: unknown" in card
    assert "No recording went" not in card and "clips only" not in card


@pytest.mark.parametrize("count", [0, 1])
def test_a_dataset_with_no_events_or_provenance(tmp_path, random_clip, count):
    write_dataset(tmp_path, [(random_clip(n=0), Row(label=None, split="pretrain"))] * count, [], {})
    write_report(tmp_path)
    assert "does not record its source" in (tmp_path / "README.md").read_text()


def test_previews_add_a_tenth_at_most(tmp_path, random_clip):
    clips = (random_clip(seed, 20_000, (128, 128), 1_000_000) for seed in range(40))
    write_dataset(tmp_path, ((clip, Row(label=0, split="train")) for clip in clips), ["a"], {})
    before = sum(map(len, contents(tmp_path).values()))
    write_report(tmp_path)
    assert 1.05 < sum(map(len, contents(tmp_path).values())) / before <= 1.1
