"""What the tests of `build`, `push` and `pull` share."""

import json
import subprocess

from tests.support.cli import olmtool
from tests.support.layers import tar_of
from tests.support.outside import require_program


def succeed(*arguments, **options):
    result = olmtool(*arguments, **options)
    assert result.code == 0, result.err
    return result


def program(name, *arguments, **options):
    command = [require_program(name), *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stderr
    return done.stdout


def remote_config(reference, *flags):
    return json.loads(program("crane", "config", reference, *flags))


def files_in(directory):
    paths = (path for path in directory.rglob("*") if path.is_file())
    return {path.relative_to(directory).as_posix(): path.read_bytes() for path in paths}


def push_with_crane(reference, files, folder, *changes):
    """An image of one layer that olmtool had no hand in. `changes` go to `crane mutate`."""
    (folder / "layer.tar").write_bytes(tar_of(files))
    program("crane", "append", "-f", folder / "layer.tar", "-t", reference)
    program("crane", "mutate", reference, "--set-platform", "linux/amd64", *changes)
    return reference


def push_base(repository, folder):
    """Shaped like the opm image, for two platforms."""
    images = [
        push_with_crane(
            f"{repository}:{architecture}",
            {"bin/opm": architecture.encode()},
            folder,
            f"--set-platform=linux/{architecture}",
            "--entrypoint=/bin/opm",
            "--user=1001",
        )
        for architecture in ("amd64", "arm64")
    ]
    program("crane", "index", "append", "-m", ",".join(images), "-t", f"{repository}:latest")
    return f"{repository}:latest"
