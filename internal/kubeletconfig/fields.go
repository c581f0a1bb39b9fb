package kubeletconfig

import (
	"maps"
	"slices"
	"strings"
)

type valueType string

const (
	boolean  valueType = "bool"
	integer  valueType = "int"
	float    valueType = "float"
	duration valueType = "duration"
	timeSpan valueType = "timespan" // a duration, or a number of nanoseconds
	quantity valueType = "quantity"
	str      valueType = "string"
	list     valueType = "list"
	pairs    valueType = "pairs" // of strings
	gates    valueType = "gates" // pairs of bools
	object   valueType = "object"
)

type field struct {
	valueType
	// zeroCounts is false where kubelet reads 0 or "" as "use the default".
	zeroCounts bool
	fallback   string // the default, spelt as a flag's value
	flag       string
}

// The columns are path, type (with * if a zero value counts), default and flag.
// In a path, [] stands for each item of a list. Items with no row are strings.
const fieldTable = `
address string 0.0.0.0 address
allowedUnsafeSysctls list - allowed-unsafe-sysctls
authentication object - -
authentication.anonymous object - -
authentication.anonymous.enabled *bool false anonymous-auth
authentication.webhook object - -
authentication.webhook.cacheTTL duration 2m authentication-token-webhook-cache-ttl
authentication.webhook.enabled *bool true authentication-token-webhook
authentication.x509 object - -
authentication.x509.clientCAFile string - client-ca-file
authorization object - -
authorization.mode string Webhook authorization-mode
authorization.webhook object - -
authorization.webhook.cacheAuthorizedTTL duration 5m authorization-webhook-cache-authorized-ttl
authorization.webhook.cacheUnauthorizedTTL duration 30s authorization-webhook-cache-unauthorized-ttl
cgroupDriver string cgroupfs cgroup-driver
cgroupRoot string - cgroup-root
cgroupsPerQOS *bool true cgroups-per-qos
clusterDNS list - cluster-dns
clusterDomain string - cluster-domain
configMapAndSecretChangeDetectionStrategy string Watch -
containerLogMaxFiles *int 5 container-log-max-files
containerLogMaxSize quantity 10Mi container-log-max-size
containerLogMaxWorkers *int 1 -
containerLogMonitorInterval *duration 10s -
containerRuntimeEndpoint string unix:///run/containerd/containerd.sock container-runtime-endpoint
contentType string application/vnd.kubernetes.protobuf kube-api-content-type
cpuCFSQuota *bool true cpu-cfs-quota
cpuCFSQuotaPeriod *duration 100ms cpu-cfs-quota-period
cpuManagerPolicy string none cpu-manager-policy
cpuManagerPolicyOptions pairs - cpu-manager-policy-options
cpuManagerReconcilePeriod duration 10s cpu-manager-reconcile-period
crashLoopBackOff object - -
crashLoopBackOff.maxContainerRestartPeriod duration - -
enableContentionProfiling bool - contention-profiling
enableControllerAttachDetach *bool true enable-controller-attach-detach
enableDebugFlagsHandler *bool true -
enableDebuggingHandlers *bool true enable-debugging-handlers
enableProfilingHandler *bool true -
enableServer *bool true enable-server
enableSystemLogHandler *bool true -
enableSystemLogQuery bool - -
enforceNodeAllocatable *list pods enforce-node-allocatable
eventBurst int 100 event-burst
eventRecordQPS *int 50 event-qps
evictionHard pairs - eviction-hard
evictionMaxPodGracePeriod int - eviction-max-pod-grace-period
evictionMinimumReclaim pairs - eviction-minimum-reclaim
evictionPressureTransitionPeriod duration 5m eviction-pressure-transition-period
evictionSoft pairs - eviction-soft
evictionSoftGracePeriod pairs - eviction-soft-grace-period
failCgroupV1 *bool - fail-cgroupv1
failSwapOn *bool true fail-swap-on
featureGates gates - feature-gates
fileCheckFrequency duration 20s file-check-frequency
hairpinMode string promiscuous-bridge hairpin-mode
healthzBindAddress string 127.0.0.1 healthz-bind-address
healthzPort *int 10248 healthz-port
httpCheckFrequency duration 20s http-check-frequency
imageGCHighThresholdPercent *int 85 image-gc-high-threshold
imageGCLowThresholdPercent *int 80 image-gc-low-threshold
imageMaximumGCAge duration - -
imageMinimumGCAge duration 2m minimum-image-ttl-duration
imagePullCredentialsVerificationPolicy string - -
imageServiceEndpoint string - image-service-endpoint
iptablesDropBit *int 15 -
iptablesMasqueradeBit *int 14 -
kernelMemcgNotification bool - kernel-memcg-notification
kubeAPIBurst int 100 kube-api-burst
kubeAPIQPS *int 50 kube-api-qps
kubeReserved pairs - kube-reserved
kubeReservedCgroup string - kube-reserved-cgroup
kubeletCgroups string - kubelet-cgroups
localStorageCapacityIsolation *bool true local-storage-capacity-isolation
logging object - -
logging.flushFrequency timespan 5s log-flush-frequency
logging.format string text logging-format
logging.options object - -
logging.options.json object - -
logging.options.json.infoBufferSize quantity - -
logging.options.json.splitStream bool - -
logging.options.text object - -
logging.options.text.infoBufferSize quantity - -
logging.options.text.splitStream bool - -
logging.verbosity int - v
logging.vmodule list - -
logging.vmodule[] object - -
logging.vmodule[].filePattern string - -
logging.vmodule[].verbosity int - -
makeIPTablesUtilChains *bool true make-iptables-util-chains
maxOpenFiles int 1000000 max-open-files
maxParallelImagePulls int - -
maxPods int 110 max-pods
memoryManagerPolicy string None memory-manager-policy
memorySwap object - -
memorySwap.swapBehavior string - -
memoryThrottlingFactor *float 0.9 -
mergeDefaultEvictionSettings bool - -
nodeLeaseDurationSeconds int 40 -
nodeStatusMaxImages *int 50 node-status-max-images
nodeStatusReportFrequency duration 5m -
nodeStatusUpdateFrequency duration 10s node-status-update-frequency
oomScoreAdj *int -999 oom-score-adj
podCIDR string - pod-cidr
podLogsDir string /var/log/pods -
podPidsLimit *int -1 pod-max-pids
podsPerCore int - pods-per-core
port int 10250 port
preloadedImagesVerificationAllowlist list - -
protectKernelDefaults bool - protect-kernel-defaults
providerID string - provider-id
qosReserved pairs - qos-reserved
readOnlyPort int - read-only-port
registerNode *bool true register-node
registerWithTaints list - register-with-taints
registerWithTaints[] object - -
registerWithTaints[].effect string - -
registerWithTaints[].key string - -
registerWithTaints[].timeAdded string - -
registerWithTaints[].value string - -
registryBurst int 10 registry-burst
registryPullQPS *int 5 registry-qps
reservedMemory list - reserved-memory
reservedMemory[] object - -
reservedMemory[].limits pairs - -
reservedMemory[].numaNode int - -
reservedSystemCPUs string - reserved-cpus
resolvConf *string /etc/resolv.conf resolv-conf
rotateCertificates bool - rotate-certificates
runOnce bool - runonce
runtimeRequestTimeout duration 2m runtime-request-timeout
seccompDefault bool - seccomp-default
serializeImagePulls *bool true serialize-image-pulls
serverTLSBootstrap bool - rotate-server-certificates
showHiddenMetricsForVersion string - -
shutdownGracePeriod duration - -
shutdownGracePeriodByPodPriority list - -
shutdownGracePeriodByPodPriority[] object - -
shutdownGracePeriodByPodPriority[].priority int - -
shutdownGracePeriodByPodPriority[].shutdownGracePeriodSeconds int - -
shutdownGracePeriodCriticalPods duration - -
singleProcessOOMKill bool - -
staticPodPath string - pod-manifest-path
staticPodURL string - manifest-url
staticPodURLHeader pairs - -
streamingConnectionIdleTimeout duration 4h streaming-connection-idle-timeout
syncFrequency duration 1m sync-frequency
systemCgroups string - system-cgroups
systemReserved pairs - system-reserved
systemReservedCgroup string - system-reserved-cgroup
tlsCertFile string - tls-cert-file
tlsCipherSuites list - tls-cipher-suites
tlsMinVersion string - tls-min-version
tlsPrivateKeyFile string - tls-private-key-file
topologyManagerPolicy string none topology-manager-policy
topologyManagerPolicyOptions pairs - topology-manager-policy-options
topologyManagerScope string container topology-manager-scope
tracing object - -
tracing.endpoint string - -
tracing.samplingRatePerMillion int - -
userNamespaces object - -
userNamespaces.idsPerPod int 65536 -
volumePluginDir string /usr/libexec/kubernetes/kubelet-plugins/volume/exec/ volume-plugin-dir
volumeStatsAggPeriod duration 1m volume-stats-agg-period`

var fields = func() map[string]field {
	table := map[string]field{}
	for row := range strings.SplitSeq(strings.TrimSpace(fieldTable), "\n") {
		columns := strings.Fields(row)
		for i, column := range columns {
			if column == "-" {
				columns[i] = ""
			}
		}
		typeName, zeroCounts := strings.CutPrefix(columns[1], "*")
		table[columns[0]] = field{valueType(typeName), zeroCounts, columns[2], columns[3]}
	}
	return table
}()

func fieldPaths() []string { return slices.Sorted(maps.Keys(fields)) }

// fieldAt describes a path, which may be a list's item or a key of pairs or
// gates. A path that kubelet does not know has no type.
func fieldAt(path string) field {
	if known, ok := fields[path]; ok {
		return known
	}
	if strings.HasSuffix(path, "[]") {
		return field{valueType: str}
	}
	switch top, _, _ := strings.Cut(path, "."); {
	case fields[top].valueType == gates:
		return field{valueType: boolean, zeroCounts: true}
	case top == "evictionSoftGracePeriod":
		return field{valueType: duration, zeroCounts: true}
	case top == "staticPodURLHeader":
		return field{valueType: list}
	case fields[top].valueType == pairs, strings.HasPrefix(path, "reservedMemory[].limits."):
		return field{valueType: quantity, zeroCounts: true}
	}
	return field{}
}

// IsNodeSpecific reports whether a field rightly differs between a cluster's nodes.
func IsNodeSpecific(path string) bool {
	return slices.Contains([]string{"address", "containerRuntimeEndpoint", "healthzBindAddress", "imageServiceEndpoint",
		"podCIDR", "providerID", "registerWithTaints", "resolvConf", "tlsCertFile", "tlsPrivateKeyFile"}, path)
}

// IsWindowsSpecific reports whether kubeadm or the service adapts a field on Windows nodes.
func IsWindowsSpecific(path string) bool {
	return slices.Contains([]string{"authentication.x509.clientCAFile", "cgroupDriver", "cgroupsPerQOS",
		"enforceNodeAllocatable", "staticPodPath"}, path)
}
