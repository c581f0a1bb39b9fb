# Switches, numbers and lists are raw, because image-builder passes them as strings, and the module checks them.
argument_specs:
  main:
    short_description: Install and verify the kubelet service from image-builder's variables
    description:
      - C(kubeletsvc_NAME) is the module's option C(NAME). An empty value means its default.
    options:
      kubeletsvc_service_manager:
        description: The service manager. On Windows it follows C(windows_service_manager).
        type: str
      kubeletsvc_install_path:
        description: The folder for the launcher. It follows C(kubernetes_install_path) or C(sysusr_prefix).
        type: str
      kubeletsvc_kubelet_path:
        description: The kubelet program. By default it is found in C(install_path), in the existing service or on PATH.
        type: str
      kubeletsvc_nssm_path:
        description: The nssm program. By default it is found in C(install_path) or on PATH.
        type: str
      kubeletsvc_flags_file:
        description: The file that kubeadm writes its flags to, by default C(/var/lib/kubelet/kubeadm-flags.env).
        type: str
      kubeletsvc_extra_args:
        description: Arguments to put after kubeadm's. It follows C(kubelet_extra_args).
        type: raw
      kubeletsvc_environment:
        description: Variables for kubelet. Their values stay out of logs and reports.
        type: raw
      kubeletsvc_runtime_service:
        description: The service to start after, or C(none). It follows C(runtime).
        type: str
      kubeletsvc_kubelet_config:
        description: KubeletConfiguration fields to bake in, as a text or the path of a file.
        type: raw
      kubeletsvc_expected_config:
        description: The KubeletConfiguration or ConfigMap to compare the node's with, as a text or the path of a file.
        type: raw
      kubeletsvc_kubeadm_config:
        description: >-
          Files, folders or texts with the Cluster API objects or kubeadm configuration that will boot the image.
        type: raw
      kubeletsvc_kubeadm_config_names:
        description: Shell patterns for the names of the objects to use. By default all are used.
        type: raw
      kubeletsvc_profile_file:
        description: A file on the controller for the image's profile, against which templates can be judged later.
        type: str
      kubeletsvc_kubelet_version:
        description: For the role verify. The release to judge by, such as C(v1.35.0).
        type: raw
      kubeletsvc_require_flags:
        description: Flags that must be in effect, as C(--name) or C(--name=value).
        type: raw
      kubeletsvc_strict:
        description: Whether warnings fail the run too.
        type: raw
      kubeletsvc_ignore_findings:
        description: Codes of findings to drop, or C(CODE:SUBJECT).
        type: raw
      kubeletsvc_verify_method:
        description: How to verify; see C(verify_method) of the module.
        type: str
      kubeletsvc_root:
        description: An unbooted image to work on, in place of the running system.
        type: str
      kubeletsvc_start_at_boot:
        description: Whether the service starts at boot, as it does by default.
        type: raw
      kubeletsvc_unit_directory:
        description: The folder for a new systemd unit. It follows C(systemd_prefix).
        type: str
      kubeletsvc_log_directory:
        description: The folder in which the launcher keeps kubelet's log, by default C(/var/log/kubelet).
        type: str
      kubeletsvc_log_max_size_mb:
        description: The size in MiB at which that log is rotated, by default 50.
        type: raw
      kubeletsvc_log_max_files:
        description: How many rotated logs to keep, by default 5.
        type: raw
      kubeletsvc_firewall_rule:
        description: Whether Windows allows inbound TCP 10250, as it does by default.
        type: raw
      kubeletsvc_add_to_path:
        description: Whether C(install_path) is put on Windows' PATH, as it is by default.
        type: raw
      kubeletsvc_state:
        description: C(absent) takes the service away again.
        type: str
      kubeletsvc_use_proxy:
        description: Whether kubelet gets image-builder's proxy variables. By default it does not.
        type: raw
      kubeletsvc_report_file:
        description: A file on the controller for the result, as JSON, or by its ending C(.xml), C(.sarif) or C(.txt).
        type: str
      kubeletsvc_guest_binary:
        description: Your own build of the guest program, on the controller.
        type: str
      kubeletsvc_on_windows:
        description: Whether the guest runs Windows. By default the facts and the connection tell.
        type: raw
