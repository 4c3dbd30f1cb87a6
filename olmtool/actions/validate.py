"""Check sources against the rules."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import NamedTuple

from olmtool.actions.bundle_options import BundleOptions, Settings
from olmtool.actions.check_options import CheckOptions
from olmtool.actions.reporting import Reporting
from olmtool.bundle.model import Bundle
from olmtool.catalog.package_directory import PackageDirectory
from olmtool.core.config import Config
from olmtool.core.findings import Report, Skipped, Tenancy
from olmtool.core.workers import Progress, available_cores, map_on_cores
from olmtool.rules.engine import Outcome, check_bundle, run_rules
from olmtool.rules.selection import Selection
from olmtool.rules.subjects import PACKAGE, Operator
from olmtool.sources.resolve import BundleSource, Source, open_sources


class _Piece(NamedTuple):
    """One process's share of a source: a run of its bundles, which mostly share their files."""

    source: Source
    part: int = 0
    parts: int = 1


class _Checked(NamedTuple):
    outcomes: list[Outcome]
    paths: list[str]
    packages: set[str]
    tenancy: list[Tenancy]


def validate(
    sources: Sequence[str], options: CheckOptions, config: Config, progress: Progress | None = None
) -> Report:
    """With no sources, the bundle that `generate bundle` would write."""
    reporting = Reporting(options, config)
    usual = _usual_bundle(config)
    opened = {s.path: s for argument in sources or [usual] for s in open_sources(argument)}
    jobs = options.jobs or available_cores()
    work = partial(_check, selection=reporting.selection, with_tenancy=options.tenancy)
    results = map_on_cores(work, _pieces(list(opened.values()), jobs), jobs, progress)
    report = reporting.report(
        (outcome for result in results for outcome in result.outcomes),
        list(dict.fromkeys(path for result in results for path in result.paths)),
        {package for result in results for package in result.packages},
    )
    return report._replace(tenancy=tuple(table for result in results for table in result.tenancy))


def _usual_bundle(config: Config) -> str:
    from olmtool.actions.bundle_settings import choose_output

    return str(choose_output(BundleOptions(), Settings(config, None))[0])


def _pieces(sources: list[Source], jobs: int) -> list[_Piece]:
    """Packages are split only when there are too few of them to keep every core busy."""
    pieces = []
    for source in sources:
        versions = len(source.tree.entries()) if isinstance(source, PackageDirectory) else 1
        parts = max(1, min(jobs // len(sources), versions // 4))
        pieces += [_Piece(source, part, parts) for part in range(parts)]
    return pieces


def _package_files(package: PackageDirectory, selection: Selection) -> Iterator[Outcome]:
    """A hub judges a new version together with the package's own files, such as ci.yaml."""
    others = tuple(f"{tree.path}/" for tree in package.directories)
    for outcome in run_rules(PACKAGE, package, selection, package.name):
        if isinstance(outcome, Skipped) or not f"{outcome.location.path}/".startswith(others):
            yield outcome


def _check(piece: _Piece, selection: Selection, with_tenancy: bool) -> _Checked:
    source, part, parts = piece
    result = _Checked([], [], set(), [])
    package: PackageDirectory | None
    bundles: Sequence[Bundle]
    if isinstance(source, BundleSource):
        package, bundles = source.package, [source.bundle]
        result.outcomes.extend(_package_files(package, selection) if package else ())
    else:
        # A copy, so that what it reads is freed with it.
        package = PackageDirectory(source.tree, source.hub)
        count = len(package.bundles)
        bundles = package.bundles[count * part // parts : count * (part + 1) // parts]
        if part == 0:
            result.outcomes.extend(run_rules(PACKAGE, package, selection, package.name))
            result.paths.append(package.path)
            result.packages.add(package.name)
    for bundle in bundles:
        result.outcomes.extend(check_bundle(bundle, selection, package))
        result.paths.append(bundle.path)
        result.packages.add(bundle.package)
        if with_tenancy and bundle.csv:
            from olmtool.rules.tenancy import describe_tenancy

            result.tenancy.append(
                describe_tenancy(Operator(bundle, bundle.csv, selection.platform))
            )
    return result
