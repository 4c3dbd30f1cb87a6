"""The commands of docs/getting-started.md work as they are printed."""

import os
import re
import shlex
import shutil
import subprocess
from pathlib import Path

from tests.support.cli import COMMAND
from tests.support.outside import require_program

ROOT = Path(__file__).parent.parent


def test_the_page_leads_to_a_signed_off_submission(tmp_path):
    require_program("git")
    project = shutil.copytree(ROOT / "examples/greeter-operator", tmp_path / "greeter-operator")
    identity = tmp_path / "gitconfig"
    identity.write_text("[user]\nname = Greeter team\nemail = greeter@example.com\n")
    environment = {k: v for k, v in os.environ.items() if not k.startswith(("GIT", "GH_"))}
    environment |= {
        "GIT_CONFIG_GLOBAL": str(identity),
        "GIT_CONFIG_NOSYSTEM": "1",
        "GIT_ALLOW_PROTOCOL": "file",
    }
    page = (ROOT / "docs/getting-started.md").read_text()
    script = f'olmtool() {{ {shlex.join(COMMAND)} "$@"; }}\n'
    script += "".join(re.findall(r"^```sh\n(.*?)^```", page, re.MULTILINE | re.DOTALL))
    script += "git -C ../hub log --all --name-only --grep Signed-off-by"

    done = subprocess.run(
        [require_program("bash"), "-ec", script],
        cwd=project,
        env=environment,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
    )

    assert done.returncode == 0, done.stdout + done.stderr
    assert "Signed-off-by: Greeter team <greeter@example.com>" in done.stdout
    assert "\noperators/greeter-operator/ci.yaml\n" in done.stdout
    assert "\noperators/greeter-operator/0.1.0/metadata/annotations.yaml\n" in done.stdout
    assert (project / ".github/workflows/olmtool-release.yaml").is_file()
