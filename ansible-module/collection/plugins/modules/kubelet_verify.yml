DOCUMENTATION:
  module: kubelet_verify
  short_description: Prove that kubeadm's flags reach kubelet
  description:
    - Checks the kubelet service on Linux or Windows, whoever installed it, and names the line at which a flag is lost.
    - It leaves the guest as it found it.
  author: [The kubeletsvc authors]
  extends_documentation_fragment: [kubeletsvc.node.common]

EXAMPLES: |
  - name: Fail unless kubeletExtraArgs will arrive
    kubeletsvc.node.kubelet_verify:

  - name: Check a joined node
    kubeletsvc.node.kubelet_verify:
      require_flags: [--cloud-provider=external]
      expected_config: "{{ lookup('file', 'kubelet-config.yaml') }}"

RETURN:
  verdict:
    description:
      - C(wired), C(not_wired), C(unknown), or with C(flags_file=none) C(not_judged).
      - C(not_wired) and C(unknown) fail the task, as does an error finding.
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
  joins:
    description: For each object of I(kubeadm_config), its C(verdict), C(startup), C(argv), C(labels) and C(taints).
    type: list
    returned: with I(kubeadm_config)
  config:
    description: The fields that kubelet's configuration files set to other than their defaults.
    type: dict
    returned: when the files can be read
  drift:
    description: The fields that differ from I(expected_config).
    type: list
    returned: when some do
  restart_required:
    description: Whether the running kubelet is older than what it starts from. The module never restarts it.
    type: bool
    returned: always
