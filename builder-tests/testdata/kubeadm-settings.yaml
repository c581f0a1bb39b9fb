# Settings of kubeadm's documents, each with values that are right or wrong. The real kubeadm says which.
node: &node
  nodeRegistration.name: [a, Node-1.example, a_b, -a, a..b, 7, "7", " a "]
  nodeRegistration.criSocket:
    - /run/a.sock
    - "unix:///run/a.sock"
    - "tcp://a:1"
    - "npipe:////./pipe/a"
    - a.sock
    - "unix://a b"
    - "/%zz"
  nodeRegistration.imagePullPolicy: [Always, Never, always, "", null]
  nodeRegistration.imagePullSerial: [true, "true"]
  nodeRegistration.taints: [[], [{key: a, effect: NoSchedule}], [{key: a, value: 1, effect: NoExecute}], {key: a}, [a]]
  nodeRegistration.kubeletExtraArgs:
    - {v: "2"}
    - {v: 2}
    - [{name: v, value: "2"}]
    - [{value: a}]
    - [{name: v, value: no}]
    - {"": a}
  nodeRegistration.ignorePreflightErrors: [[Swap], [all], Swap]
  nodeRegistration.kubeletExtraArg: [{}]
  patches: [{directory: /p}, /p, {dir: /p}]
  skipPhases: [[preflight], preflight]
  dryRun: [false, 0]
  timeouts: [{discovery: 1m}, {discovery: 60}, {tlsBootstrap: 1d}, {kubelet: 1m}]
InitConfiguration:
  <<: *node
  localAPIEndpoint.advertiseAddress:
    - 10.0.0.1
    - "2001:db8::1"
    - 10.0.0.256
    - api
    - 127.0.0.1
    - 10.01.0.1
    - 169.254.0.1
    - 224.0.0.1
    - 10.0.0.1/24
  localAPIEndpoint.bindPort: [443, 0, 65536, -1, "443", 1.5]
  certificateKey:
    - abc
    - 0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef
    - 0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef00
  bootstrapTokens:
    - [{token: abcdef.0123456789abcdef, ttl: 1h}]
    - [{token: abc}]
    - [{ttl: 1}]
    - [{ttl: 0s}]
    - [{usages: [signing]}]
    - [{usages: [authentication, other]}]
    - [{groups: [a]}]
    - [{groups: ["system:bootstrappers:a"]}]
    - [{ttl: 1h, expires: "2030-01-01T00:00:00Z"}]
    - [{expires: "2030-01-01T00:00:00Z"}]
    - [{expires: soon}]
JoinConfiguration:
  <<: *node
  caCertPath: [/a/ca.crt, ca.crt, /a/ca.pem]
  controlPlane:
    - {localAPIEndpoint: {advertiseAddress: 10.0.0.1}}
    - {localAPIEndpoint: {advertiseAddress: a}}
    - {localAPIEndpoint: {advertiseAddress: 10.0.0.1, bindPort: 70000}}
    - true
  discovery:
    - {}
    - {file: {kubeConfigPath: "https://192.0.2.1/a"}}
    - {file: {kubeConfigPath: "http://192.0.2.1/a"}}
    - {file: {}}
    - {bootstrapToken: {}}
  discovery.file: [{kubeConfigPath: /etc/passwd}]
  discovery.bootstrapToken.token: ["", ABCDEF.0123456789abcdef, "123456.0123456789abcdef"]
  discovery.bootstrapToken.apiServerEndpoint: [api, "api:6443", "[::1]:6443", "https://api:6443", "", "::1:6443"]
  discovery.bootstrapToken.unsafeSkipCAVerification: [false, true, "true"]
  discovery.bootstrapToken.caCertHashes: [["sha256:00"], [], "sha256:00"]
  discovery.tlsBootstrapToken: [a, abcdef.0123456789abcdef]
  discovery.timeout: [5m, 5]
ClusterConfiguration:
  networking.serviceSubnet:
    - 10.96.0.0/12
    - 10.0.0.0/11
    - 10.0.0.0/28
    - 10.0.0.0/29
    - 10.0.0.0
    - "fd00::/108"
    - "fd00::/64"
    - "10.0.0.0/16,fd00::/112"
    - "10.0.0.0/16, fd00::/112"
    - "10.0.0.0/16,10.1.0.0/16"
    - 10.01.0.5/16
  networking.podSubnet:
    - 10.0.0.0/8
    - 10.0.0.0/7
    - 10.0.0.0/24
    - 10.0.0.0/25
    - 10.0.0.0/29
    - 10.0.0.0/33
    - "fd00::/48"
    - "fd00::/47"
    - "fd00::/80"
    - "10.0.0.0/16,fd00::/56"
    - [10.0.0.0/16]
  networking.dnsDomain: [a.b, A.b, a.b., ""]
  controlPlaneEndpoint:
    - api
    - "api:443"
    - "api:"
    - "api:0"
    - "API:443"
    - "https://api:443"
    - "[fd00::1]:443"
    - "fd00::1"
    - "10.0.0.1:x"
    - "[fd00::1]"
  apiServer.certSANs: [[a, 10.0.0.1, "*.a.b", "::1"], [a_b], ["a:443"], [""], [A], ["*"], a]
  apiServer.extraArgs: [{v: "2"}, {v: 2}, [{name: v, value: "2"}], [{value: "2"}]]
  apiServer.timeoutForControlPlane: [4m, 4]
  apiServer.extraEnvs: [[{name: A, value: b}], {A: b}]
  scheduler.extraVolumes:
    - [{name: a, hostPath: /a, mountPath: /a, readOnly: true}]
    - [{name: a, readOnly: "true"}]
    - [{path: /a}]
  controllerManager.extraArgs:
    - {allocate-node-cidrs: "false"}
    - [{name: allocate-node-cidrs, value: "false"}]
    - {node-cidr-mask-size-ipv4: "26"}
    - [{name: node-cidr-mask-size-ipv4, value: "26"}]
    - [{name: node-cidr-mask-size-ipv6, value: x}]
  certificatesDir: [/pki, pki]
  imageRepository: [a.b/c, "a.b:5000", A.b/c, a.b/C, a.b/c/, "https://a.b", "a.b/c:1", a_b/c__d]
  dns:
    - {imageRepository: a.b/c, imageTag: v1}
    - {imageRepository: "a b"}
    - {imageTag: 1.5}
    - {type: CoreDNS}
    - {disabled: true}
  proxy: [{disabled: true}]
  encryptionAlgorithm: [RSA-4096, ECDSA-P256, ECDSA-P384, RSA]
  certificateValidityPeriod: [100h, 1y]
  etcd:
    - {local: {dataDir: etcd}}
    - {local: {dataDir: /e, peerCertSANs: [a]}}
    - {local: {serverCertSANs: ["a b"]}}
    - {local: {peerCertSANs: [A]}}
    - {local: {}, external: {endpoints: ["http://a"]}}
    - {external: {endpoints: ["http://a:1"]}}
    - {external: {endpoints: [a]}}
    - {external: {endpoints: ["10.0.0.1:2379"]}}
    - {external: {endpoints: ["http://a"], caFile: /c}}
    - {external: {endpoints: ["https://a"], caFile: /c, certFile: /c, keyFile: /k}}
    - {external: {endpoints: ["https://a"], certFile: /c, keyFile: /k}}
    - {external: {endpoints: ["https://a"], caFile: /c, keyFile: /k}}
    - {external: {endpoints: ["https://a"], caFile: c}}
    - {external: {}}
  featureGates:
    - {EtcdLearnerMode: true}
    - {IPv6DualStack: true}
    - {NodeLocalCRISocket: true}
    - {PublicKeysECDSA: "true"}
    - {PublicKeysECDSA: true}
    - {RootlessControlPlane: true}
    - {ControlPlaneKubeletLocalMode: true}
    - {UpgradeAddonsBeforeControlPlane: true}
    - {WaitForAllControlPlaneComponents: false}
    - {Other: true}
  kubernetesVersion: ["1.34", 1.34, v1, newest]
  clusterName: [a, 1]
