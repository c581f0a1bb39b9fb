# ansible-playbook -i INVENTORY playbook.yml -e max_pods=50
# On Linux, add --become. On Windows, connect as an administrator.
- hosts: all
  gather_facts: false
  tasks:
    - name: Install the kubelet service
      kubeletsvc.node.kubelet_service:
        service_manager: "{{ service_manager | default('') }}"
        log_max_files: "{{ log_max_files | default('') }}"
        start_at_boot: "{{ start_at_boot | default('') }}"
        kubelet_config:
          maxPods: "{{ max_pods | default(110) }}"

    - name: Prove that kubeadm's flags will reach kubelet
      kubeletsvc.node.kubelet_verify:
        expected_config:
          maxPods: "{{ max_pods | default(110) }}"
