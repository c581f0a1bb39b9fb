# The tasks are in the kubelet role, so that both roles read image-builder's variables through the same defaults.
- name: Verify the kubelet service
  ansible.builtin.import_role:
    name: kubeletsvc.node.kubelet
    tasks_from: verify
