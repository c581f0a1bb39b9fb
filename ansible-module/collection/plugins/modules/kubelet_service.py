"""The module is a Go program, which the action plugin runs. ansible-doc finds kubelet_service.yml through this file."""
