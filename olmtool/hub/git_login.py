"""Signing git in to one GitHub server. In variables, the token stays out of argv and off disk."""

import base64
import os


def git_login(server: str, token: str) -> dict[str, str]:
    """Variables to add to git's environment. `server` is a scheme and a host. Needs git 2.31."""
    login = base64.b64encode(f"x-access-token:{token}".encode()).decode()
    # The empty value drops the header that actions/checkout leaves: GitHub refuses two.
    headers = ("", f"Authorization: Basic {login}")
    inherited = os.environ.get("GIT_CONFIG_COUNT", "")
    first = int(inherited) if inherited.isdecimal() else 0
    variables = {"GIT_CONFIG_COUNT": str(first + len(headers))}
    for index, header in enumerate(headers, first):
        variables[f"GIT_CONFIG_KEY_{index}"] = f"http.{server}/.extraHeader"
        variables[f"GIT_CONFIG_VALUE_{index}"] = header
    return variables
