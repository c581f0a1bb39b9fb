- name: Install the kubelet service and verify its wiring
  kubeletsvc.node.kubelet_service:
    service_manager: "{{ kubeletsvc_service_manager }}"
    install_path: "{{ kubeletsvc_install_path }}"
    unit_directory: "{{ kubeletsvc_unit_directory }}"
    runtime_service: "{{ kubeletsvc_runtime_service }}"
    extra_args: "{{ kubeletsvc_extra_args }}"
    environment: "{{ kubeletsvc_environment }}"
    state: "{{ kubeletsvc_state }}"
    kubelet_path: "{{ kubeletsvc_kubelet_path }}"
    nssm_path: "{{ kubeletsvc_nssm_path }}"
    flags_file: "{{ kubeletsvc_flags_file }}"
    kubelet_config: "{{ kubeletsvc_kubelet_config }}"
    expected_config: "{{ kubeletsvc_expected_config }}"
    kubeadm_config: "{{ kubeletsvc_kubeadm_config }}"
    kubeadm_config_names: "{{ kubeletsvc_kubeadm_config_names }}"
    profile_file: "{{ kubeletsvc_profile_file }}"
    kubelet_version: "{{ kubeletsvc_kubelet_version }}"
    require_flags: "{{ kubeletsvc_require_flags }}"
    strict: "{{ kubeletsvc_strict }}"
    ignore_findings: "{{ kubeletsvc_ignore_findings }}"
    verify_method: "{{ kubeletsvc_verify_method }}"
    root: "{{ kubeletsvc_root }}"
    start_at_boot: "{{ kubeletsvc_start_at_boot }}"
    log_directory: "{{ kubeletsvc_log_directory }}"
    log_max_size_mb: "{{ kubeletsvc_log_max_size_mb }}"
    log_max_files: "{{ kubeletsvc_log_max_files }}"
    firewall_rule: "{{ kubeletsvc_firewall_rule }}"
    add_to_path: "{{ kubeletsvc_add_to_path }}"
    report_file: "{{ kubeletsvc_report_file }}"
    guest_binary: "{{ kubeletsvc_guest_binary }}"
  register: kubeletsvc_result
  # Failing here would print the whole result, so only a module that gave none does.
  failed_when: kubeletsvc_result.failed | default(false) and kubeletsvc_result.summary is undefined

- name: Fail unless the kubelet service passed
  ansible.builtin.assert:
    that: kubeletsvc_result.exit_status | default(0) == 0
    fail_msg: "{{ kubeletsvc_result.summary | default('') }}"
  when: kubeletsvc_result.exit_status | default(0) != 0
