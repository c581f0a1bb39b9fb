"""The last step of the playbook audit. It writes each host's result on the controller, and sums them up."""

from __future__ import annotations

import json
from pathlib import Path
from typing import Any
from urllib.parse import quote

from ansible.errors import AnsibleActionFail
from ansible_collections.kubeletsvc.node.plugins.plugin_utils.ansible_internals import Action
from ansible_collections.kubeletsvc.node.plugins.plugin_utils.controller_program import run_kubeletsvc

# Ansible adds these to a result. The first repeats the task's options, which may hold secrets.
LEFT_OUT = ("invocation", "exception", "warnings", "deprecations", "failed_when_suppressed_exception")
NO_RESULT = {"failed": True, "msg": "Ansible has no result for this host."}


class ActionModule(Action):  # type: ignore[misc]
    def run(self, tmp: None = None, task_vars: dict[str, Any] | None = None) -> dict[str, Any]:
        task_vars = task_vars or {}
        result: dict[str, Any] = super().run(tmp, task_vars)
        folder = Path(str(self.arguments["folder"])).expanduser().absolute()
        files = _file_names(task_vars["ansible_play_hosts_all"])
        for host, name in files.items():
            _keep(folder / name, host, task_vars["hostvars"][host].get("kubeletsvc_result", NO_RESULT))

        # The files are named one by one, because the folder may also hold hosts that only an earlier audit had.
        paths = [f"./{name}" for name in files.values()]
        outputs = [f"--report-file=summary.{ending}" for ending in ("txt", "md", "xml")]
        summary = run_kubeletsvc(["report", "--format=json", *outputs, *paths], folder)
        if summary.stderr or not summary.stdout:
            raise AnsibleActionFail(f"The results in {folder} could not be summed up: {summary.stderr}")
        result.update(
            lines=(folder / "summary.txt").read_text(encoding="utf-8").splitlines(),
            passed=json.loads(summary.stdout)["states"]["passed"],
            folder=str(folder),
        )
        return result


def _file_names(hosts: list[str]) -> dict[str, str]:
    """Gives each host a file of its own, also where names differ only in case, which macOS does not tell apart."""
    names: dict[str, str] = {}
    taken: set[str] = set()
    for host in sorted(hosts):
        stem = quote(host, safe="")
        while stem.lower() in taken:
            stem += "+"
        taken.add(stem.lower())
        names[host] = f"{stem}.json"
    return names


def _keep(path: Path, host: str, registered: dict[str, Any]) -> None:
    kept = {key: value for key, value in registered.items() if key not in LEFT_OUT}
    # The user knows a host by its name in the inventory. An unreachable host has no other.
    kept["host"] = host
    path.write_text(json.dumps(kept, indent=2, default=str) + "\n", encoding="utf-8")
