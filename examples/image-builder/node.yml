# The last step of image-builder's node playbooks, by itself. The tests run it with the
# variables of linux.json and windows.json, which are Packer var files for image-builder.
- hosts: all
  gather_facts: false
  tasks:
    - ansible.builtin.include_role:
        name: "{{ role }}"
      loop: "{{ node_custom_roles_post.split() }}"
      loop_control:
        loop_var: role
