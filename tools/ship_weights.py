"""Make a workspace's models the package's own, at half precision: python tools/ship_weights.py WORKSPACE"""

import sys
from pathlib import Path

from evsynth.files import new_folder
from evsynth.latent.config import SHIPPED
from evsynth.latent.model import Model, save_model
from evsynth.workspace import Workspace

workspace = Workspace.require(Path(sys.argv[1]))
models = {name: Model(workspace.model(name)) for name in ("autoencoder", "diffusion", "classifier")}
generator = models["diffusion"]
networks = {
    "codec": generator.codec,
    "reader": generator.reader,
    "denoiser": generator.denoiser,
    "classifier": models["classifier"].classifier,
}
settings = {
    key: value for model in models.values() for key, value in model.config.provenance["settings"].items()
}
with new_folder(SHIPPED) as folder:
    save_model(
        folder,
        {part: network.half() for part, network in networks.items()},
        generator.sensor,
        generator.classes,
        generator.config.provenance | {"settings": settings},
        generator.text_model,
    )
