# The fields of kubeadm's own documents. "name v1beta4" is a field of only that version, and "*" is any key.
parts:
  - &arguments [{name: string, value: string}]
  - &variables [{name: string, value: string, valueFrom: any}]
  - &endpoint {advertiseAddress: string, bindPort: number}
  - &volumes [{name: string, hostPath: string, mountPath: string, readOnly: boolean, pathType: string}]
  - &process
    extraArgs v1beta3: {"*": string}
    extraArgs v1beta4: *arguments
    extraEnvs v1beta4: *variables
  - &node
    apiVersion: string
    kind: string
    dryRun v1beta4: boolean
    patches: {directory: string}
    skipPhases: [string]
    nodeRegistration:
      name: string
      criSocket: string
      taints: [{key: string, value: string, effect: string, timeAdded: time}]
      kubeletExtraArgs v1beta3: {"*": string}
      kubeletExtraArgs v1beta4: *arguments
      ignorePreflightErrors: [string]
      imagePullPolicy: string
      imagePullSerial v1beta4: boolean
    timeouts v1beta4:
      controlPlaneComponentHealthCheck: duration
      discovery: duration
      etcdAPICall: duration
      kubeletHealthCheck: duration
      kubernetesAPICall: duration
      tlsBootstrap: duration
      upgradeManifests: duration

InitConfiguration:
  <<: *node
  bootstrapTokens:
    - {token: string, description: string, ttl: duration, expires: time, usages: [string], groups: [string]}
  certificateKey: string
  localAPIEndpoint: *endpoint

JoinConfiguration:
  <<: *node
  caCertPath: string
  controlPlane: {localAPIEndpoint: *endpoint, certificateKey: string}
  discovery:
    bootstrapToken:
      {token: string, apiServerEndpoint: string, caCertHashes: [string], unsafeSkipCAVerification: boolean}
    file: {kubeConfigPath: string}
    timeout v1beta3: duration
    tlsBootstrapToken: string

ClusterConfiguration:
  apiVersion: string
  kind: string
  apiServer: {<<: *process, extraVolumes: *volumes, certSANs: [string], timeoutForControlPlane v1beta3: duration}
  caCertificateValidityPeriod v1beta4: duration
  certificateValidityPeriod v1beta4: duration
  certificatesDir: string
  clusterName: string
  controlPlaneEndpoint: string
  controllerManager: {<<: *process, extraVolumes: *volumes}
  dns: {imageRepository: string, imageTag: string, disabled v1beta4: boolean}
  encryptionAlgorithm v1beta4: string
  etcd:
    external: {endpoints: [string], httpEndpoints v1beta4: [string], caFile: string, certFile: string, keyFile: string}
    local:
      <<: *process
      dataDir: string
      imageRepository: string
      imageTag: string
      peerCertSANs: [string]
      serverCertSANs: [string]
  featureGates: {"*": boolean}
  imageRepository: string
  kubernetesVersion: string
  networking: {serviceSubnet: string, podSubnet: string, dnsDomain: string}
  proxy v1beta4: {disabled: boolean}
  scheduler: {<<: *process, extraVolumes: *volumes}
