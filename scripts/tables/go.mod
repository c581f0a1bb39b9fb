module github.com/kubeletsvc/packer-plugin-kubelet/scripts/tables

go 1.26.0

require go.yaml.in/yaml/v3 v3.0.6
