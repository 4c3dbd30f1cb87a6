"""Every check of a release, and the steps that follow from them. Planning changes nothing."""

from collections.abc import Callable
from enum import StrEnum
from typing import NamedTuple

from olmtool.actions.bundle_options import BundleOptions, Settings
from olmtool.actions.catalog.change import CatalogChange, EditRefused
from olmtool.actions.image.push import push_bundle, push_catalog
from olmtool.actions.publish.submission import (
    PreparedSubmission,
    PublishOptions,
    prepare_submission,
    submit,
)
from olmtool.actions.release.bundle import Draft, draft_bundle
from olmtool.actions.release.catalog import add_bundle, build_catalog_image, has_releases
from olmtool.actions.release.checks import check_new_bundle, check_new_catalog, combined
from olmtool.actions.release.settings import Destinations, ReleaseOptions
from olmtool.bundle.recipe import Notice
from olmtool.core.errors import UsageError
from olmtool.core.findings import Report, Severity
from olmtool.core.image_reference import ImageReference
from olmtool.core.tree import display_path
from olmtool.oci.image import Artifact
from olmtool.oci.registry import parse_target
from olmtool.sources.images import REGISTRY_PREFIX, shared_registry


class Status(StrEnum):
    PLANNED = "planned"
    DONE = "done"
    ALREADY_DONE = "already-done"
    LEFT_OUT = "left-out"
    FAILED = "failed"


class Step(NamedTuple):
    name: str
    status: Status
    detail: str
    """What it acts on, or why it is left out."""
    run: Callable[[], "Step"] | None = None
    """Of a planned step: carries it out, and returns it as it turned out."""
    pull_request: str | None = None


class VariantRelease(NamedTuple):
    variant: str | None
    package: str
    report: Report
    notices: tuple[Notice, ...]
    steps: tuple[Step, ...]
    """Empty if the variant is refused."""
    bundle_image: str | None = None
    """By digest, like `catalog_image`."""
    catalog_image: str | None = None


class VariantPlanner:
    def __init__(self, to: Destinations, options: ReleaseOptions) -> None:
        self.to, self.options = to, options
        self.settings = Settings(to.config, options.version)
        self.reports: list[Report] = []
        self.notices: list[Notice] = []
        self.steps: list[Step] = []
        self.pushes: list[Step] = []
        self.images: dict[str, str] = {}

    def plan(self) -> VariantRelease:
        against = self._published()
        draft = draft_bundle(self.to, self._bundle_options(against))
        self.notices += draft.notices
        self._write("generate", draft.bundle.path, bool(draft.plan.changes), draft.plan.apply)
        self.reports.append(check_new_bundle(draft.bundle, against, self.to.config))
        basis = f"against {against}" if against else "alone: no earlier release is known"
        self.steps.append(Step("validate", Status.DONE, basis))
        # What follows takes a sound bundle for granted.
        if self.reports[0].passed:
            self._images(draft)
            self._hubs(draft)
        report = combined(self.reports)
        passed = all(each.passed for each in self.reports)
        return VariantRelease(
            self.to.config.variant,
            self.to.package,
            report,
            tuple(self.notices),
            tuple(self.steps) if passed else (),
            self.images.get("push-bundle") if passed else None,
            self.images.get("push-catalog") if passed else None,
        )

    def _published(self) -> str | None:
        against = self.settings.source(None, "against")
        if against is None:
            catalog = self.to.catalog
            return display_path(catalog) if catalog and has_releases(catalog) else None
        if (own := self.to.catalog_image) and against.startswith(REGISTRY_PREFIX):
            named = parse_target(against)
            is_own = named._replace(tag=named.tag or "latest") == own
            if is_own and shared_registry().digest(own) is None:
                return None  # the first release creates it
        return against

    def _bundle_options(self, against: str | None) -> BundleOptions:
        options = BundleOptions(version=self.options.version, against=against)
        if against or self.settings.text(None, "replaces") != "auto":
            return options
        if self.to.catalog or self.to.config["against"].present:
            return options._replace(replaces="")
        if self.options.repo:
            return options._replace(against=self.options.repo)
        raise UsageError(
            "`replaces: auto` needs to know what is published",
            "set `against` or `catalog.path`, or name a hub's checkout with --repo",
            self.to.config["replaces"].location,
        )

    def _images(self, draft: Draft) -> None:
        name = self.to.bundle_image
        if name is None:
            for step in ("build", "catalog-add", "push-bundle", "push-catalog"):
                self.steps.append(Step(step, Status.LEFT_OUT, "`bundleImage` is not set"))
            return
        artifact = draft.image(name)
        pinned = _by_digest(name, artifact)
        status = Status.ALREADY_DONE if draft.pushed else Status.DONE
        self.steps.append(Step("build", status, pinned))
        self._push("push-bundle", name, artifact, push_bundle, is_there=draft.pushed is not None)
        self._catalog(draft, pinned)
        self.steps += self.pushes

    def _catalog(self, draft: Draft, image: str) -> None:
        if self.to.catalog is None:
            self.steps.append(Step("catalog-add", Status.LEFT_OUT, "`catalog.path` is not set"))
            self.pushes.append(Step("push-catalog", Status.LEFT_OUT, "`catalog.path` is not set"))
            return
        try:
            change = add_bundle(self.to, self.to.catalog, draft.bundle, image)
        except EditRefused as refusal:
            if not refusal.findings:
                raise
            # The guard stops some edits for a warning, and then that is a reason to fail.
            errors = (finding._replace(severity=Severity.ERROR) for finding in refusal.findings)
            self.reports.append(Report(tuple(errors)))
            return
        self.notices += change.notices
        self._write("catalog-add", change.path, bool(change.files), change.apply)
        self._catalog_image(change)

    def _catalog_image(self, change: CatalogChange) -> None:
        name = self.to.catalog_image
        if name is None:
            self.pushes.append(Step("push-catalog", Status.LEFT_OUT, "`catalogImage` is not set"))
            return
        image = build_catalog_image(change, name, self.to.catalog_base)
        if not image.is_pushed:
            # A checkout that lacks an earlier release's catalog edit must not undo that release.
            against = f"{REGISTRY_PREFIX}{name}" if image.replaces_another else None
            self.reports.append(check_new_catalog(image.tree, against, self.to.config))
        self._push("push-catalog", name, image.artifact, push_catalog, is_there=image.is_pushed)

    def _hubs(self, draft: Draft) -> None:
        if not self.to.hubs:
            self.steps.append(Step("publish", Status.LEFT_OUT, "`hubs` is not set"))
        given = self.options
        options = PublishOptions(
            repo=given.repo, no_push=given.no_push, dry_run=given.dry_run, on_note=given.on_note
        )
        for hub in self.to.hubs:
            prepared = prepare_submission(hub, draft.bundle, options, self.to.config)
            self.reports.append(prepared.report)
            advice = f"`olmtool publish {hub}` runs this step alone, and has flags for it"
            self.notices += [Notice(f"{hub}: {note}", advice) for note in prepared.notes]
            self.steps.append(_publishing(hub, prepared))

    def _write(self, name: str, path: str, changes: bool, apply: Callable[[], None]) -> None:
        self.steps.append(_step(name, path, apply if changes else None))

    def _push(
        self,
        name: str,
        tag: ImageReference,
        artifact: Artifact,
        push: Callable[..., object],
        *,
        is_there: bool,
    ) -> None:
        self.images[name] = _by_digest(tag, artifact)
        step = _step(
            name, str(tag), None if is_there else lambda: push(artifact, [tag], shared_registry())
        )
        left_out = Step(name, Status.LEFT_OUT, "--no-push was given")
        self.pushes.append(left_out if self.options.no_push and not is_there else step)


def _step(name: str, detail: str, effect: Callable[[], object] | None) -> Step:
    if effect is None:
        return Step(name, Status.ALREADY_DONE, detail)

    def run() -> Step:
        effect()
        return Step(name, Status.DONE, detail)

    return Step(name, Status.PLANNED, detail, run)


def _publishing(hub: str, prepared: PreparedSubmission) -> Step:
    if prepared.already_published:
        return Step("publish", Status.ALREADY_DONE, f"{hub}: this version is published")

    def run() -> Step:
        submitted = submit(prepared)
        url = submitted.pull_request_url
        status = Status.DONE if submitted.changed else Status.ALREADY_DONE
        where = url or f"committed to the branch {submitted.branch}"
        return Step("publish", status, f"{hub}: {where}", pull_request=url)

    return Step("publish", Status.PLANNED, hub, run)


def _by_digest(name: ImageReference, artifact: Artifact) -> str:
    return str(name._replace(tag="", digest=artifact.descriptor.digest))
