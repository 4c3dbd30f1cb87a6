import os
import subprocess
import sysconfig

import pytest

from tests.support.cli import olmtool
from tests.support.outside import require_program

# zsh completes only inside its line editor, so there the builtin that takes candidates prints them.
SCRIPTS = {
    "bash": """eval "$(olmtool completion bash)"
        COMP_WORDS=(olmtool explain csv/owned-crd-mi) COMP_CWORD=2
        _olmtool_completion olmtool; echo "${COMPREPLY[@]}" """,
    "zsh": """autoload compinit; compinit -uD; eval "$(olmtool completion zsh)"
        compadd() { print -l ${(P)@[-1]} }
        words=(olmtool explain csv/owned-crd-mi) CURRENT=3; $_comps[olmtool]""",
    "fish": "olmtool completion fish | source; complete -C 'olmtool explain csv/owned-crd-mi'",
}


def candidates(line):
    words = {"COMP_WORDS": f"olmtool {line}", "COMP_CWORD": str(line.count(" ") + 1)}
    result = olmtool(env={"_OLMTOOL_COMPLETE": "bash_complete", **words})
    assert (result.code, result.err) == (0, "")
    return result.out.split()


@pytest.mark.parametrize("shell", SCRIPTS)
def test_a_real_shell_completes_a_rule(shell, tmp_path):
    path = sysconfig.get_path("scripts") + os.pathsep + os.environ["PATH"]
    done = subprocess.run(
        [require_program(shell), "-c", SCRIPTS[shell]],
        env={**os.environ, "PATH": path, "HOME": str(tmp_path)},
        capture_output=True,
        text=True,
    )
    assert done.stdout.split() == ["csv/owned-crd-missing"], done.stderr


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("val", ["plain,validate"]),
        ("generate bundle --chec", ["plain,--check"]),
        ("validate --report nonsense --format sa", ["plain,sarif"]),
        ("validate bun", ["file,bun"]),
        ("validate --config ol", ["file,ol"]),
        ("validate --nothing", []),
    ],
)
def test_candidates(line, expected):
    assert candidates(line) == expected


def test_an_unknown_shell_is_refused():
    assert olmtool("completion", "csh").code == 2
    result = olmtool("rules", env={"_OLMTOOL_COMPLETE": "csh_source"})
    assert result.code == 2 and "unset it" in result.err
