"""The options that both modules take."""


class ModuleDocFragment:
    DOCUMENTATION: str = r"""
options:
  service_manager:
    description: The service manager. C(auto) detects it on Linux, and is C(windows_service) on Windows.
    type: str
    choices: [auto, systemd, openrc, windows_service, nssm]
    default: auto
  install_path:
    description: The folder for the launcher, and the first place to look for kubelet. C(/usr/local/bin) or C(C:\k).
    type: str
  kubelet_path:
    description: The kubelet program, which must exist. By default it is found in I(install_path), then on PATH.
    type: str
  nssm_path:
    description: The nssm program, which must exist. By default it is found in I(install_path), then on PATH.
    type: str
  flags_file:
    description: The file that kubeadm writes its flags to. By default C(/var/lib/kubelet/kubeadm-flags.env).
    type: str
  runtime_service:
    description: The service to start after, or C(none).
    type: str
    default: containerd
  expected_config:
    description:
      - A KubeletConfiguration, or the C(kubelet-config) ConfigMap, to compare the node's configuration with.
      - A mapping, YAML or JSON text, or the path of a file in the guest.
    type: raw
  kubeadm_config:
    description:
      - Cluster API objects or kubeadm configuration, with which machines will boot from this image.
      - Each item is a file or a folder on the controller, a YAML or JSON text, or a mapping.
      - They are judged on the controller, and are never sent to the guest.
    type: list
    elements: raw
  kubeadm_config_names:
    description: Shell patterns for the names of the objects to use. By default all are used.
    type: list
    elements: str
  profile_file:
    description:
      - A file on the controller for the image's profile, against which templates can be judged later.
      - Check mode does not write it.
    type: path
  kubelet_version:
    description: For verify only. The release to judge by, such as C(v1.35.0), in place of that of the guest's kubelet.
    type: str
  require_flags:
    description: Flags that must be in effect, as C(--name) or C(--name=value).
    type: list
    elements: str
  strict:
    description: Whether warnings fail the task too.
    type: bool
    default: false
  ignore_findings:
    description:
      - Codes of findings to drop, or C(CODE:SUBJECT) as in C(flag-rejected:--foo).
      - This never makes a verdict C(wired).
    type: list
    elements: str
  verify_method:
    description:
      - How to verify. C(auto) is C(live) on a booted image, C(running) on a node, and otherwise C(static).
      - C(passive) is C(auto) without the live probe.
    type: str
    choices: [auto, live, static, running, passive]
    default: auto
  root:
    description: An unbooted Linux tree to work on. Nothing outside it is read or written.
    type: str
  report_file:
    description:
      - A file on the controller for the result, which is written even if the task fails, and in check mode.
      - It is JUnit for C(.xml), SARIF for C(.sarif), text for C(.txt), and otherwise JSON.
    type: path
  guest_binary:
    description: Your own build of C(kubeletsvc-agent) or C(kubeletsvc), such as a signed one, on the controller.
    type: path
notes:
  - An empty or null option means its default.
  - Check mode writes and probes nothing, and by default judges by the static method.
  - On Linux, use become. On Windows, become does not reach binary modules, so connect as an administrator.
"""
