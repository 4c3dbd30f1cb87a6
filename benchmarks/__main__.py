"""`python -m benchmarks [NAME]...` prints a Markdown table with a row for each case."""

import tempfile
from pathlib import Path

import click

from benchmarks.cases import CASES
from benchmarks.data import Data
from benchmarks.measure import BenchmarkError, Cost, NotInstalled, compare, launchers

COLUMNS = ("Case", "Baseline", "Wall ratio", "CPU ratio", "Wall ms", "CPU ms", "Peak MB")


def _row(*cells: str) -> str:
    return f"| {' | '.join(cells)} |"


def _figures(ours: Cost, theirs: Cost) -> list[str]:
    return [
        f"{ours.wall_seconds / theirs.wall_seconds:.2f}",
        f"{ours.cpu_seconds / theirs.cpu_seconds:.2f}",
        f"{ours.wall_seconds * 1e3:.0f} / {theirs.wall_seconds * 1e3:.0f}",
        f"{ours.cpu_seconds * 1e3:.0f} / {theirs.cpu_seconds * 1e3:.0f}",
        f"{ours.peak_bytes / 1e6:.0f} / {theirs.peak_bytes / 1e6:.0f}",
    ]


@click.command(epilog=f"Cases: {', '.join(CASES)}")
@click.argument("names", nargs=-1, type=click.Choice(list(CASES)), metavar="[NAME]...")
@click.option("--runs", type=click.IntRange(min=1), default=11, help="Timed runs of each command.")
@click.option(
    "--data",
    "archives",
    type=click.Path(path_type=Path),
    envvar="OLMTOOL_TEST_DATA",
    default=Path(__file__).resolve().parents[2] / "shared" / "data",
    help="The folder with the data archives.",
)
def main(names: tuple[str, ...], runs: int, archives: Path) -> None:
    """Time the named cases, or all. Figures read olmtool / baseline: below 1, olmtool is faster."""
    launchers()
    click.echo(_row(*COLUMNS))
    click.echo(_row(*["---"] * len(COLUMNS)))
    with tempfile.TemporaryDirectory() as scratch:
        data = Data(archives, Path(scratch))
        for name in names or CASES:
            try:
                match = CASES[name](data)
                ours, theirs = compare(match, runs)
            except NotInstalled as error:
                click.echo(_row(name, f"skipped: {error}", *[""] * (len(COLUMNS) - 2)))
                continue
            except BenchmarkError as error:
                raise click.ClickException(f"{name}: {error}") from error
            click.echo(_row(name, match.baseline.label, *_figures(ours, theirs)))


if __name__ == "__main__":
    main()
