# Verifies an inventory without changing or probing anything, keeps each host's result, and ends with a summary.
#
#   ansible-playbook -i INVENTORY kubeletsvc.node.audit
#
# kubeletsvc_audit_hosts is the pattern of the hosts, and kubeletsvc_audit_folder is where their results go.
# The variables of the role kubeletsvc.node.verify apply too.

# Ansible passes a play that has no hosts, but an audit of nobody has proved nothing.
- name: Find the hosts
  # This play must run even when --limit leaves out localhost. With an empty inventory, no task would run under a limit.
  hosts: >-
    {{ 'all,localhost' if groups['all'] or ansible_limit is undefined
       else undef('There is no host to audit. Name an inventory with -i.') }}
  gather_facts: false
  strategy: linear
  tasks:
    - name: Check that there is a host to audit
      ansible.builtin.assert:
        that: kubeletsvc_named_hosts | intersect(ansible_play_hosts_all) | length > 0
        fail_msg: There is no host to audit. Name an inventory with -i, and check kubeletsvc_audit_hosts and --limit.
        quiet: true
      vars:
        # The lookup takes no notice of --limit, but the play's own list of hosts does.
        kubeletsvc_named_hosts: >-
          {{ query('ansible.builtin.inventory_hostnames', kubeletsvc_audit_hosts | default('all')) }}
      delegate_to: localhost
      run_once: true

- name: Audit the kubelet service
  hosts: "{{ kubeletsvc_audit_hosts | default('all') }}"
  gather_facts: false
  # The summary must wait for every host and outlast their errors, whatever the user's defaults are.
  strategy: linear
  any_errors_fatal: false
  vars:
    kubeletsvc_results_folder: "{{ kubeletsvc_audit_folder | default('kubeletsvc-audit') }}"
  tasks:
    - name: Check that the controller can keep and sum up the results
      kubeletsvc.node.audit_prepare:
        folder: "{{ kubeletsvc_results_folder }}"
      delegate_to: localhost
      run_once: true

    # A host that fails is a row of the summary, and the last task fails for it.
    - name: Verify each host # noqa: ignore-errors
      ansible.builtin.import_role:
        name: kubeletsvc.node.verify
      vars:
        kubeletsvc_verify_method: passive
      # Check mode keeps the hosts untouched even if an extra variable names another method.
      check_mode: true
      ignore_errors: true
      ignore_unreachable: true

    - name: Keep the results, and sum them up
      kubeletsvc.node.audit_summary:
        folder: "{{ kubeletsvc_results_folder }}"
      delegate_to: localhost
      run_once: true
      register: kubeletsvc_summary

    - name: Show the summary
      ansible.builtin.debug:
        var: kubeletsvc_summary.lines
      delegate_to: localhost
      run_once: true

    # This runs for each host, so that the recap counts a failure against those that did not pass.
    - name: Fail each host that did not pass
      ansible.builtin.fail:
        msg: "{{ kubeletsvc_summary.lines[0] }}. The results are in {{ kubeletsvc_summary.folder }}."
      when: inventory_hostname not in kubeletsvc_summary.passed
