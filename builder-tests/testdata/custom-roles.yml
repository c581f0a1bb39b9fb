# Stands in for image-builder's node playbooks where there is no checkout. It runs only the user's roles, in order.
- hosts: all
  gather_facts: false
  tasks:
    - ansible.builtin.include_role:
        name: "{{ role }}"
      loop: >-
        {{ (custom_role_names | default('')).split()
           + (node_custom_roles_post | default('')).split()
           + (node_custom_roles_post_sysprep | default('')).split() }}
      loop_control:
        loop_var: role
