"""Describes the action plugin of this name, which does all its work on the controller."""

DOCUMENTATION: str = r"""
module: audit_prepare
short_description: Check that the controller can keep and sum up an audit's results
description: [A step of the playbook C(kubeletsvc.node.audit). It is not meant for other plays.]
author: [The kubeletsvc authors]
options:
  folder:
    description: The folder on the controller for the results.
    type: path
    required: true
"""
