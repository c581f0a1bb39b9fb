"""The module is a Go program, which the action plugin runs. ansible-doc finds kubelet_verify.yml through this file."""
