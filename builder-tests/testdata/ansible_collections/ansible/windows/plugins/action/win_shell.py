"""Stands in for ansible.windows.win_shell, which needs Windows PowerShell. It runs nothing.

image-builder's Windows playbook starts with a few such tasks, and only its own roles use their results.
"""

from __future__ import annotations

from typing import Any

from ansible.plugins.action import ActionBase


class ActionModule(ActionBase):
    def run(self, tmp: None = None, task_vars: dict[str, Any] | None = None) -> dict[str, Any]:
        return {"changed": False, "stdout": ""}
