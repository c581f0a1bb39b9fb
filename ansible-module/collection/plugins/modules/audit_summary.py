"""Describes the action plugin of this name, which does all its work on the controller."""

DOCUMENTATION: str = r"""
module: audit_summary
short_description: Keep each host's result of an audit, and sum them up
description: [A step of the playbook C(kubeletsvc.node.audit). It is not meant for other plays.]
author: [The kubeletsvc authors]
options:
  folder:
    description: The folder on the controller for the results.
    type: path
    required: true
"""
