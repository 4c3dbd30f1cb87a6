"""A hub with one package that breaks no rule, as data for a test to change."""

from olmtool.catalog.package_directory import Hub, PackageDirectory
from olmtool.core.tree import MemoryTree
from olmtool.core.yaml.writer import dump_yaml
from olmtool.rules import subjects
from olmtool.rules.engine import check_bundle, run_rules
from tests.support.bundles import PACKAGE, Draft


class HubDraft:
    """`files` lie in the package and `hub_files` at the root, as data, text or bytes."""

    def __init__(self):
        self.name = PACKAGE
        self.bundles = {version: Draft(version) for version in ("1.0.0", "1.1.0", "1.2.0")}
        self.newest = self.bundles["1.2.0"]
        self.ci = {"updateGraph": "semver-mode", "reviewers": ["example-bot"]}
        self.files = {"ci.yaml": self.ci}
        self.hub_files = {}

    def use_fbc(self, kind="olm.template.basic"):
        """Also gives the newest bundle a release config, whose only item is `release`."""
        self.mapping = {"template_name": "main.yaml", "type": kind, "catalog_names": ["v4.16"]}
        self.fbc = {"enabled": True, "catalog_mapping": [self.mapping]}
        del self.ci["updateGraph"]
        self.ci["fbc"] = self.fbc
        self.release = {"template_name": "main.yaml", "channels": ["Stable"]}
        self.release_config = {"catalog_templates": [self.release]}
        self.newest.put("release-config.yaml", self.release_config)

    def exempt(self, check, pattern="^kettle"):
        self.hub_files["config.yaml"] = {"tests": [{"name": check, "ignore_operators": [pattern]}]}

    def load(self):
        root = f"operators/{self.name}"
        files = {**self.hub_files, **{f"{root}/{path}": c for path, c in self.files.items()}}
        for directory, draft in self.bundles.items():
            files |= {f"{root}/{directory}/{path}": c for path, c in draft.contents().items()}
        tree = MemoryTree({path: _bytes(content) for path, content in files.items()}, ".")
        return PackageDirectory(tree.subtree(root), Hub(tree))


def _bytes(content):
    text = content if isinstance(content, str | bytes) else dump_yaml(content)
    return text.encode() if isinstance(text, str) else text


def check_package(package, selection):
    """The package as a whole, and each of its bundles."""
    for bundle in package.bundles:
        yield from check_bundle(bundle, selection, package)
    yield from run_rules(subjects.PACKAGE, package, selection, package.name)
