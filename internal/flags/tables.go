package flags

import "strings"

// boolean and valued list the flags of "kubelet --help" in 1.34, with those of
// Windows and some removed ones.
var boolean = set(`
	alsologtostderr anonymous-auth authentication-token-webhook cgroups-per-qos contention-profiling
	cpu-cfs-quota enable-controller-attach-detach enable-debugging-handlers enable-load-reader enable-server
	exit-on-lock-contention experimental-allocatable-ignore-eviction fail-cgroupv1 fail-swap-on help
	keep-terminated-pod-volumes kernel-memcg-notification local-storage-capacity-isolation log-cadvisor-usage
	log-json-split-stream log-text-split-stream logtostderr make-iptables-util-chains protect-kernel-defaults
	register-node register-schedulable rotate-certificates rotate-server-certificates runonce seccomp-default
	serialize-image-pulls storage-driver-secure version windows-service`)

var valued = set(`
	address allowed-unsafe-sysctls application-metrics-count-limit authentication-token-webhook-cache-ttl
	authorization-mode authorization-webhook-cache-authorized-ttl authorization-webhook-cache-unauthorized-ttl
	boot-id-file bootstrap-kubeconfig cert-dir cgroup-driver cgroup-root client-ca-file cloud-config
	cloud-provider cluster-dns cluster-domain config config-dir container-hints container-log-max-files
	container-log-max-size container-runtime-endpoint containerd containerd-namespace cpu-cfs-quota-period
	cpu-manager-policy cpu-manager-policy-options cpu-manager-reconcile-period enforce-node-allocatable
	event-burst event-qps event-storage-age-limit event-storage-event-limit eviction-hard
	eviction-max-pod-grace-period eviction-minimum-reclaim eviction-pressure-transition-period eviction-soft
	eviction-soft-grace-period experimental-mounter-path feature-gates file-check-frequency
	global-housekeeping-interval hairpin-mode healthz-bind-address healthz-port hostname-override
	housekeeping-interval http-check-frequency image-credential-provider-bin-dir
	image-credential-provider-config image-gc-high-threshold image-gc-low-threshold image-service-endpoint
	kube-api-burst kube-api-content-type kube-api-qps kube-reserved kube-reserved-cgroup kubeconfig
	kubelet-cgroups lock-file log-flush-frequency log-json-info-buffer-size log-text-info-buffer-size
	logging-format machine-id-file manifest-url manifest-url-header max-open-files max-pods
	maximum-dead-containers maximum-dead-containers-per-container memory-manager-policy
	minimum-container-ttl-duration minimum-image-ttl-duration node-ip node-labels node-status-max-images
	node-status-update-frequency oom-score-adj pod-cidr pod-infra-container-image pod-manifest-path pod-max-pids
	pods-per-core port provider-id qos-reserved read-only-port register-with-taints registry-burst registry-qps
	reserved-cpus reserved-memory resolv-conf root-dir runtime-cgroups runtime-request-timeout
	storage-driver-buffer-duration storage-driver-db storage-driver-host storage-driver-password
	storage-driver-table storage-driver-user streaming-connection-idle-timeout sync-frequency system-cgroups
	system-reserved system-reserved-cgroup tls-cert-file tls-cipher-suites tls-min-version tls-private-key-file
	topology-manager-policy topology-manager-policy-options topology-manager-scope v vmodule volume-plugin-dir
	volume-stats-agg-period windows-priorityclass`)

// Repeats of these merge or append. For every other flag the last one wins.
var (
	mergedByKey = set(`feature-gates node-labels eviction-hard eviction-soft eviction-soft-grace-period
		eviction-minimum-reclaim kube-reserved system-reserved qos-reserved cpu-manager-policy-options
		topology-manager-policy-options`)
	appended = set(`cluster-dns tls-cipher-suites allowed-unsafe-sysctls enforce-node-allocatable
		reserved-memory manifest-url-header`)
)

// removed lists flags by the minor release of Kubernetes that first rejects them.
var removed = map[int]map[string]bool{
	24: set(`network-plugin network-plugin-mtu cni-bin-dir cni-conf-dir cni-cache-dir docker-endpoint
		image-pull-progress-deadline experimental-dockershim-root-directory non-masquerade-cidr`),
	26: set(`logtostderr alsologtostderr log-file log-dir log-file-max-size stderrthreshold add-dir-header
		log-backtrace-at one-output skip-headers skip-log-headers`),
	27: set(`container-runtime master-service-namespace`),
	30: set(`azure-container-registry-config`),
	31: set(`keep-terminated-pod-volumes iptables-drop-bit iptables-masquerade-bit`),
	34: set(`cloud-config register-schedulable`),
	35: set(`pod-infra-container-image`),
	37: set(`containerd containerd-namespace storage-driver-buffer-duration storage-driver-db storage-driver-host
		storage-driver-password storage-driver-secure storage-driver-table storage-driver-user`),
}

// IsKnown reports whether some release of kubelet has a flag of this name.
func IsKnown(name string) bool {
	return name != "version" && name != "help" && (boolean[name] || valued[name] || RemovedIn(name) != 0)
}

// RemovedIn returns the minor release that dropped a flag, or 0.
func RemovedIn(name string) int {
	for minor, names := range removed {
		if names[name] {
			return minor
		}
	}
	return 0
}

// AppliesAtRegistration reports whether a flag shapes the Node only when
// kubelet first creates it.
func AppliesAtRegistration(name string) bool {
	return name == "register-with-taints" || name == "node-labels" || name == "cloud-provider"
}

// BelongsToNode reports whether a flag's value differs from node to node, so
// that an image should leave it to kubeadm.
func BelongsToNode(name string) bool {
	return name == "register-with-taints" || name == "cloud-provider" || name == "node-ip" || name == "provider-id"
}

func set(names string) map[string]bool {
	members := map[string]bool{}
	for name := range strings.FieldsSeq(names) {
		members[name] = true
	}
	return members
}
