# A whole cluster as a provider would publish it: a class with patches, a control plane and two pools.
apiVersion: cluster.x-k8s.io/v1beta2
kind: Cluster
metadata: {name: "${CLUSTER_NAME}", namespace: "${NAMESPACE}"}
spec:
  clusterNetwork:
    pods: {cidrBlocks: [192.168.0.0/16]}
    services: {cidrBlocks: [10.128.0.0/12]}
  topology:
    classRef: {name: site}
    version: ${KUBERNETES_VERSION}
    variables:
    - {name: sshKey, value: "${SSH_KEY}"}
    - {name: proxy, value: {url: "http://proxy.example:3128"}}
    controlPlane: {replicas: 3}
    workers:
      machineDeployments:
      - {class: general, name: web, replicas: 2}
      - class: general
        name: gpu
        variables:
          overrides:
          - {name: labels, value: {accelerator: gpu}}
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: ClusterClass
metadata: {name: site}
spec:
  infrastructure:
    templateRef: {apiVersion: infrastructure.example/v1, kind: SiteClusterTemplate, name: site}
  controlPlane:
    templateRef: {apiVersion: controlplane.cluster.x-k8s.io/v1beta2, kind: KubeadmControlPlaneTemplate, name: plane}
  workers:
    machineDeployments:
    - class: general
      bootstrap:
        templateRef: {apiVersion: bootstrap.cluster.x-k8s.io/v1beta2, kind: KubeadmConfigTemplate, name: workers}
      infrastructure:
        templateRef: {apiVersion: infrastructure.example/v1, kind: SiteMachineTemplate, name: machine}
  variables:
  - name: sshKey
    required: true
    schema:
      openAPIV3Schema: {type: string}
  - name: labels
    required: false
    schema:
      openAPIV3Schema: {type: object, additionalProperties: {type: string}, default: {}}
  - name: proxy
    required: false
    schema:
      openAPIV3Schema:
        type: object
        required: [url]
        properties:
          url: {type: string, pattern: "^https?://"}
          exceptions: {type: array, items: {type: string}, default: [localhost]}
  patches:
  - name: users
    definitions:
    - selector: &plane
        apiVersion: controlplane.cluster.x-k8s.io/v1beta2
        kind: KubeadmControlPlaneTemplate
        matchResources: {controlPlane: true}
      jsonPatches:
      - op: add
        path: /spec/template/spec/kubeadmConfigSpec/users
        valueFrom: &users
          template: |
            - name: operator
              sshAuthorizedKeys: [{{ .sshKey | quote }}]
    - selector: &workers
        apiVersion: bootstrap.cluster.x-k8s.io/v1beta2
        kind: KubeadmConfigTemplate
        matchResources: {machineDeploymentClass: {names: ["*"]}}
      jsonPatches:
      - {op: add, path: /spec/template/spec/users, valueFrom: *users}
  - name: proxy
    enabledIf: "{{ if .proxy }}true{{ end }}"
    definitions:
    - selector: *plane
      jsonPatches:
      - op: add
        path: /spec/template/spec/kubeadmConfigSpec/files/-
        valueFrom: &proxy
          template: |
            path: /etc/systemd/system/containerd.service.d/proxy.conf
            content: |
              [Service]
              Environment=HTTPS_PROXY={{ .proxy.url }}
              Environment=NO_PROXY={{ concat .proxy.exceptions .builtin.cluster.network.services | join "," }}
    - selector: *workers
      jsonPatches:
      - {op: add, path: /spec/template/spec/files/-, valueFrom: *proxy}
  - name: labels
    definitions:
    - selector: *workers
      jsonPatches:
      - op: add
        path: /spec/template/spec/joinConfiguration/nodeRegistration/kubeletExtraArgs/-
        valueFrom:
          template: |
            name: node-labels
            value: pool={{ .builtin.machineDeployment.topologyName }}{{ range $k, $v := .labels }},{{ $k }}={{ $v }}{{ end }}
---
apiVersion: controlplane.cluster.x-k8s.io/v1beta2
kind: KubeadmControlPlaneTemplate
metadata: {name: plane}
spec:
  template:
    spec:
      kubeadmConfigSpec:
        clusterConfiguration:
          controllerManager:
            extraArgs: [{name: cloud-provider, value: external}]
        initConfiguration: &registration
          patches: {directory: /etc/kubernetes/patches}
          nodeRegistration:
            name: "{{ local_hostname }}"
            kubeletExtraArgs: [{name: cloud-provider, value: external}]
        joinConfiguration: *registration
        files:
        - path: /etc/kubernetes/patches/kubeletconfiguration.yaml
          content: |
            maxPods: 50
        preKubeadmCommands:
        - hostnamectl set-hostname "{{ local_hostname }}"
        - echo "127.0.0.1 {{ local_hostname }}" >>/etc/hosts
---
apiVersion: bootstrap.cluster.x-k8s.io/v1beta2
kind: KubeadmConfigTemplate
metadata: {name: workers}
spec:
  template:
    spec:
      joinConfiguration:
        patches: {directory: /etc/kubernetes/patches}
        nodeRegistration:
          name: "{{ local_hostname }}"
          kubeletExtraArgs: [{name: cloud-provider, value: external}]
      files:
      - path: /etc/kubernetes/patches/kubeletconfiguration.yaml
        content: |
          maxPods: 200
          evictionHard: {memory.available: 500Mi}
      preKubeadmCommands:
      - hostnamectl set-hostname "{{ local_hostname }}"
      - echo "127.0.0.1 {{ local_hostname }}" >>/etc/hosts
---
apiVersion: infrastructure.example/v1
kind: SiteClusterTemplate
metadata: {name: site}
spec: {template: {spec: {region: "${REGION}"}}}
---
apiVersion: infrastructure.example/v1
kind: SiteMachineTemplate
metadata: {name: machine}
spec: {template: {spec: {image: "${IMAGE}", cpus: 4}}}
