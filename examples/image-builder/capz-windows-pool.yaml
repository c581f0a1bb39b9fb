# The bootstrap template of a Windows pool on Azure. Your cluster's file has more objects, which do no harm.
apiVersion: bootstrap.cluster.x-k8s.io/v1beta1
kind: KubeadmConfigTemplate
metadata:
  name: shop-md-win
spec:
  template:
    spec:
      joinConfiguration:
        nodeRegistration:
          name: "{{ ds.meta_data.local_hostname }}"
          criSocket: npipe:////./pipe/containerd-containerd
          kubeletExtraArgs:
            cloud-provider: external
            node-labels: pool=windows
          taints:
          - {key: os, value: windows, effect: NoSchedule}
