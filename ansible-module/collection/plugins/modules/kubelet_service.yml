DOCUMENTATION:
  module: kubelet_service
  short_description: Install the kubelet service so that kubeadm's flags reach it
  description:
    - Installs or repairs the kubelet service on Linux or Windows, and then verifies it.
    - A run that fails changes nothing.
    - It enables the service and leaves it stopped. It never restarts a running kubelet.
  author: [The kubeletsvc authors]
  extends_documentation_fragment: [kubeletsvc.node.common]
  options:
    state:
      description: C(absent) takes away what the module added, and restores a service that it took over.
      type: str
      choices: [present, absent]
      default: present
    extra_args:
      description: Arguments to put after kubeadm's. A list, or one string that is split as the flags file is.
      type: raw
    environment:
      description: Variables for kubelet. Their values stay out of results and diffs.
      type: dict
    kubelet_config:
      description:
        - KubeletConfiguration fields to bake in through C(--config-dir). Needs kubelet 1.30 or newer.
        - A mapping, YAML or JSON text, or the path of a file in the guest.
      type: raw
    start_at_boot:
      description: Start the service at boot.
      type: bool
      default: true
    unit_directory:
      description: The folder for a new systemd unit. By default C(/etc/systemd/system).
      type: str
    log_directory:
      description: The folder in which the launcher keeps C(kubelet.err.log). By default C(/var/log/kubelet).
      type: str
    log_max_size_mb:
      description: The size in MiB at which that log is rotated.
      type: int
      default: 50
    log_max_files:
      description: How many rotated logs to keep.
      type: int
      default: 5
    firewall_rule:
      description: On Windows, allow inbound TCP 10250.
      type: bool
      default: true
    add_to_path:
      description: On Windows, put I(install_path) on the machine's PATH.
      type: bool
      default: true

EXAMPLES: |
  - name: Install the kubelet service
    kubeletsvc.node.kubelet_service:
      extra_args: [--max-pods=50]
      kubelet_config:
        shutdownGracePeriod: 30s

RETURN:
  verdict:
    description: C(wired), C(not_wired) or C(unknown). Anything but C(wired) fails the task, as does an error finding.
    type: str
    returned: except after a removal
  summary:
    description: A few lines for people, with the verdict, what failed, and each pool's labels and taints.
    type: list
    returned: always
  exit_status:
    description: The command's exit status. It is 0 for a pass, 1 for a fault, 2 for an error and 3 for C(unknown).
    type: int
    returned: always
  startup:
    description: C(accepted), C(no_known_fault) or C(refused), which says whether kubelet accepts its settings.
    type: str
    returned: when the command line is known
  kubelet_version:
    description: kubelet's version, such as C(v1.34.3), or empty if it shows none.
    type: str
    returned: always
  method:
    description: C(live), C(static) or C(running).
    type: str
    returned: when verification ran
  argv:
    description: kubelet's arguments, without the program name.
    type: list
    returned: always
  arguments:
    description: Each argument with its C(file) and C(line), and C(overridden_by).
    type: list
    returned: when the command line is known
  findings:
    description: What is wrong, each with C(severity), C(code), C(message), C(file), C(line) and C(fix).
    type: list
    returned: always
  drift:
    description: The fields that differ from I(expected_config).
    type: list
    returned: when some do
  restart_required:
    description: Whether the running kubelet is older than what it starts from. The module never restarts it.
    type: bool
    returned: always
  dropped_flags:
    description: Flags that were baked into the service that was taken over, and that the new one lacks.
    type: list
    returned: when there are some
