"""The first step of the playbook audit. It finds what the controller lacks before any host is visited."""

from __future__ import annotations

import tempfile
from pathlib import Path
from typing import Any

from ansible.errors import AnsibleActionFail
from ansible_collections.kubeletsvc.node.plugins.plugin_utils.ansible_internals import Action
from ansible_collections.kubeletsvc.node.plugins.plugin_utils.controller_program import run_kubeletsvc


class ActionModule(Action):  # type: ignore[misc]
    def run(self, tmp: None = None, task_vars: dict[str, Any] | None = None) -> dict[str, Any]:
        result: dict[str, Any] = super().run(tmp, task_vars)
        folder = Path(str(self.arguments["folder"])).expanduser().absolute()
        try:
            folder.mkdir(parents=True, exist_ok=True)
            tempfile.TemporaryFile(dir=folder).close()
        except OSError as error:
            raise AnsibleActionFail(
                f"The results cannot be kept in {folder}: {error.strerror}. Set kubeletsvc_audit_folder to another."
            ) from error
        trial = run_kubeletsvc(["report", "--help"], folder)
        if trial.returncode != 0:
            raise AnsibleActionFail(f"The collection's kubeletsvc does not work on this controller: {trial.stderr}")
        return result
