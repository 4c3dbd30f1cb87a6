"""Real bundles come back from a registry as they went in."""

import random

from tests.support.image_commands import files_in, succeed
from tests.support.outside import FULL, newest_bundles

IN_AN_IMAGE = ("manifests/", "metadata/", "tests/scorecard/")


def test_push_then_pull_gives_the_same_files(registry, tmp_path):
    bundles = newest_bundles()
    assert len(bundles) == 172
    if not FULL:
        bundles = random.Random(1).sample(bundles, 12)
    differing = []
    for bundle in bundles:
        reference, copy = f"{registry.repository()}:v1", tmp_path / bundle.parent.name
        pushed = succeed("bundle", "push", bundle, reference, "--no-validate")
        assert succeed("bundle", "pull", reference, copy, "--no-cache").out == pushed.out
        files = {p: data for p, data in files_in(bundle).items() if p.startswith(IN_AN_IMAGE)}
        if files_in(copy) != files:
            differing.append(bundle.parent.name)
    assert differing == []
