"""Embed the prompts, drop the stray and the repeated, set some aside, and map them all."""

from collections import Counter

from evsynth.console import say
from evsynth.files import new_file
from evsynth.text.curation import curate
from evsynth.text.encoder import TextEncoder
from evsynth.text.prompt_map import prompt_map
from evsynth.text.prompt_table import write_prompt_table
from evsynth.workspace import Workspace
from evsynth.workspace.configuration import load_prompts
from evsynth.workspace.settings import Settings


def run(workspace: Workspace, settings: Settings) -> None:
    encoder = TextEncoder(settings.text)
    prompts = curate(load_prompts(workspace, settings), encoder, settings.curate.held_out_share)
    places = prompt_map(encoder.summaries([p.prompt for p in prompts]).numpy(), settings.seed)
    placed = [p._replace(umap_x=x, umap_y=y) for p, (x, y) in zip(prompts, places.tolist(), strict=True)]
    with new_file(workspace.curated) as partial:
        write_prompt_table(partial, placed)

    counts = Counter(p.status for p in prompts)
    say(
        f"Prompts: {counts['train']} to train on, {counts['held_out']} set aside, {counts['dropped']} dropped"
    )
    for p in prompts:
        if p.reason:
            say(f"  dropped {p.prompt!r} from class {p.class_name!r}: {p.reason}")
