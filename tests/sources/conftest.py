import pytest

from evsynth.formats.dataset import Dataset
from evsynth.sections import merged
from evsynth.stages import ingest
from evsynth.workspace import Workspace
from evsynth.workspace.configuration import load_prompts, load_settings
from evsynth.workspace.init import create_workspace


@pytest.fixture
def ingested(tmp_path, monkeypatch):
    """Make a workspace and run `ingest`. Returns the real clips, and the settings that init chose."""
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))

    def ingested(name, data, **options):
        workspace = Workspace(tmp_path / "workspace")
        values = merged({"source": {"name": name, "data": data and str(data)}}, {"source": options})
        create_workspace(workspace.root, "default", values, force=True)
        settings = load_settings(workspace)
        assert all(len(wordings) >= 36 for wordings in load_prompts(workspace, settings).values())
        ingest.run(workspace, settings)
        return Dataset(workspace.real), settings

    return ingested
