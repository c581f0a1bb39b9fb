# kubeletsvc_NAME is the option NAME of kubelet_service and kubelet_verify. Empty means its default.

# These follow image-builder's own variables.
kubeletsvc_service_manager: "{{ windows_service_manager | default('') if kubeletsvc_on_windows | bool else '' }}"
kubeletsvc_install_path: >-
  {{ kubernetes_install_path | default('') if kubeletsvc_on_windows | bool
     else sysusr_prefix ~ '/bin' if sysusr_prefix | default('') else '' }}
kubeletsvc_unit_directory: "{{ systemd_prefix ~ '/system' if systemd_prefix | default('') else '' }}"
kubeletsvc_runtime_service: "{{ runtime | default('') | replace('docker-ee', 'docker') }}"
kubeletsvc_extra_args: "{{ kubelet_extra_args | default('') }}"
kubeletsvc_environment: >-
  {{ {'HTTP_PROXY': http_proxy | default(''), 'HTTPS_PROXY': https_proxy | default(''),
      'NO_PROXY': no_proxy | default('')}
     | dict2items | selectattr('value') | items2dict if kubeletsvc_use_proxy | bool else '' }}

# image-builder's proxy is the build's, and nodes may not reach it, so kubelet gets it only on request.
kubeletsvc_use_proxy: false

kubeletsvc_on_windows: >-
  {{ ansible_facts.os_family | default('') == 'Windows' or ansible_connection | default('') is search('winrm|psrp')
     or ansible_shell_type | default('') in ['powershell', 'cmd'] }}

kubeletsvc_state: ""
kubeletsvc_kubelet_path: ""
kubeletsvc_nssm_path: ""
kubeletsvc_flags_file: ""
kubeletsvc_kubelet_config: ""
kubeletsvc_expected_config: ""
kubeletsvc_kubeadm_config: ""
kubeletsvc_kubeadm_config_names: ""
kubeletsvc_profile_file: ""
kubeletsvc_kubelet_version: ""
kubeletsvc_require_flags: ""
kubeletsvc_strict: ""
kubeletsvc_ignore_findings: ""
kubeletsvc_verify_method: ""
kubeletsvc_root: ""
kubeletsvc_start_at_boot: ""
kubeletsvc_log_directory: ""
kubeletsvc_log_max_size_mb: ""
kubeletsvc_log_max_files: ""
kubeletsvc_firewall_rule: ""
kubeletsvc_add_to_path: ""
kubeletsvc_report_file: ""
kubeletsvc_guest_binary: ""
