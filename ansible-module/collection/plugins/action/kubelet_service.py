"""The controller's half of the kubelet_service module."""

from __future__ import annotations

from ansible_collections.kubeletsvc.node.plugins.plugin_utils.guest_program import GuestProgramAction


class ActionModule(GuestProgramAction):  # type: ignore[misc]
    module = "kubelet_service"
