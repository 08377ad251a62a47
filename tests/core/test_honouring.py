"""Whether the shipped model's clips would honour a prompt. The prompts are model-written."""

import pytest

from evsynth.errors import UserError
from evsynth.latent.config import SHIPPED
from evsynth.latent.model import Model
from evsynth.latent.prompter import Prompter
from evsynth.sources.dvs_gesture import CLASSES
from evsynth.synthesis.generator import require_served
from evsynth.text.honouring import judge
from evsynth.text.portraits import portraits
from evsynth.text.prompt_file import read_prompts
from evsynth.text.words import STARTERS
from evsynth.workspace.init import TEMPLATE

FALSE = {
    "an elderly person falls sideways": "falls",
    "a person bends over to pick something up": "pick",
    "lowers the right arm": "lowers",
    "a person claps and jumps": "jumps",
    "raise the right arm and hold it up": "hold it up",
    "claps with the right hand": "right",
    "a person waves the rigth hand": "rigth",
    "left arm circles anticlokwise": "anticlokwise",
    "wave the lefr hand": "lefr",
    "stops waving": "stops",
    "a person waves the right hand, then the left": "then",
    "a person claps slowly and quickly": "slowly",
    "a person claps once": "once",
    "two people clap": "two people",
    "a person waves the right hand at 1 Hz": "at 1 Hz",
    "a person claps, seen from above": "seen from above",
    "a person claps sitting in a chair": "sitting in a chair",
    "A person claps IN THE DARK": "IN THE DARK",
}


@pytest.fixture(scope="module")
def prompter():
    return Prompter(Model(SHIPPED))


def test_one_message_quotes_each_false_prompt_whole_and_names_its_words(prompter):
    long = "a person who is " + "very " * 50 + "happy and doesn't clap"
    with pytest.raises(UserError) as error:
        require_served(prompter.read([*FALSE, "a person claps", long]))
    lines = str(error.value).splitlines()[1:]
    for line, (prompt, words) in zip(lines, (FALSE | {long: "doesn't clap"}).items(), strict=True):
        assert line.startswith(f"  '{prompt}' ") and words in line.partition("in the words")[2]


@pytest.mark.parametrize(
    ("prompt", "caption", "unshown"),
    [
        (
            "a person claps, seen by a moving sensor",
            "a person claps their hands",
            ["seen by a moving sensor"],
        ),
        ("a man holding a cup waves his left hand", "a person waves their left hand", ["holding a cup"]),
        ("fast air drums in a kitchen", "a person plays air drums, quickly", ["in a kitchen"]),
        ("someone claps while a dog watches", "a person claps their hands", ["while a dog watches"]),
        ("a person waves, not the left hand", "a person waves their right hand", []),
        ("a person stands and claps, seen from the front", "a person claps their hands", []),
        ("bending left and right at the waist", "a person bends from side to side", []),
    ],
)
def test_a_caption_holds_only_what_is_shown(prompter, prompt, caption, unshown):
    [request] = prompter.read([prompt])
    assert (request.refusal, request.caption, request.unshown) == (None, caption, unshown)


@pytest.mark.parametrize("source", ["simulator", "dvs-gesture", "n-mnist", "folder"])
def test_the_prompts_that_ship_are_true_of_their_classes(source):
    if source == "folder":
        names = ["g1", "sit down", "left swipe", "train", "jump twice"]
        prompts = {name: [starter.format(name) for starter in STARTERS] for name in names}
    else:
        names = {"simulator": Model(SHIPPED).classes, "dvs-gesture": CLASSES, "n-mnist": "0123456789"}[source]
        prompts = read_prompts(TEMPLATE / f"prompts/{source}.yaml", list(names))
    traits = Model(SHIPPED).config.traits if source == "simulator" else {}
    for name, portrait in portraits(source, prompts).items():
        assert not [prompt for prompt in prompts[name] if judge(prompt, portrait, traits).faults]


def test_of_recordings_only_what_their_maker_said_is_believed():
    [portrait] = portraits("folder", {"wave": ["someone seated waves the left hand"]}).values()
    assert judge("seated and waving slowly", portrait, {}) == ([], ["slowly"], {})
    assert judge("waves the right hand twice", portrait, {}).faults == [("side", "right"), ("count", "twice")]
    assert portrait.caption({}) == "wave"


def test_a_recorded_class_takes_the_usual_words_for_its_name():
    known = portraits("folder", {"clap": [], "air guitar": [], "wave": []})
    assert not judge("a person claps their hands", known["clap"], {}).faults
    assert not judge("playing air guitar", known["air guitar"], {}).faults
    assert judge("waves both hands", known["wave"], {}).faults == [("side", "both hands")]


def test_a_prompt_that_is_indented_too_far_stays_its_own(tmp_path):
    (tmp_path / "p.yaml").write_text("wave:\n  - a wave\n      - a hello\n  - a long\n    goodbye\n")
    assert read_prompts(tmp_path / "p.yaml", ["wave"]) == {"wave": ["a wave", "a hello", "a long goodbye"]}
