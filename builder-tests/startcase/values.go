package startcase

import (
	"strings"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/kubelet/tables"
)

// choices are values that people usually write, and odd ones that are chosen now and then.
type choices struct {
	oddPercent int
	usual, odd []string
}

// of takes two lists with " | " between their items.
func of(usual, odd string) choices {
	return choices{12, strings.Split(usual, " | "), strings.Split(odd, " | ")}
}

func valuesOf(field tables.Field) choices {
	if values, ok := fieldValues[field.Name]; ok {
		return values
	}
	switch field.Type {
	case tables.Bool:
		return of("true | false | false", "True | no")
	case tables.Int32, tables.Int64, tables.Level:
		return of("2 | 5 | 20 | 0", "-2 | -1 | 1 | 32 | 101 | 1001 | 70000 | 3000000000 | 0x10 | 1e3")
	case tables.Duration, tables.TimeSpan:
		return of("30s | 4m | 90s | 0s", "-1s | 500ms | 2s | 10m | 30 | 1d")
	case tables.Quantity:
		return of("0", "1Mi | 1MB")
	case tables.List:
		return of("[a] | [a, b] | []", "[1]")
	case tables.Pairs:
		return of(`{a: "true"} | {a: b, c: d} | {}`, "{a: 1}")
	}
	return of(`/some/path | text | ""`, "5")
}

var (
	thresholds = of(`{memory.available: 200Mi} | {nodefs.available: 5%, pid.available: "100"} | {}`,
		"{pid.available: 100} | {memory.available: null}")
	reserved  = of("{cpu: 100m} | {memory: 1Gi, ephemeral-storage: 1Gi}", "{cpu: 1} | {}")
	addresses = of(`127.0.0.1 | 0.0.0.0 | "::"`, `localhost | 1.2.3 | ""`)
)

var fieldValues = map[string]choices{
	"address":            addresses,
	"authorization.mode": of("Webhook | AlwaysAllow", `""`),
	"cgroupDriver":       of("systemd | cgroupfs", `""`),
	"cpuCFSQuotaPeriod":  of("100ms | 100ms | 50ms", "2s | 0s"),
	"cpuManagerPolicy":   of("none | static", `""`),
	"enforceNodeAllocatable": of("[pods] | [] | [none] | [pods, kube-reserved] | [system-reserved]",
		"[none, pods] | [pod] | [pods, pods] | [kube-reserved-compressible] | "+
			"[system-reserved, system-reserved-compressible]"),
	"evictionHard":                           thresholds,
	"evictionSoft":                           thresholds,
	"hairpinMode":                            of("none | hairpin-veth | promiscuous-bridge", `veth | ""`),
	"healthzBindAddress":                     addresses,
	"imageGCHighThresholdPercent":            of("90 | 85 | 100 | 70", "101 | 0 | -1"),
	"imageGCLowThresholdPercent":             of("50 | 60 | 0 | 85", "101 | -1"),
	"imagePullCredentialsVerificationPolicy": of(`"" | AlwaysVerify | NeverVerifyAllowlistedImages`, "Never"),
	"kubeReserved":                           reserved,
	"logging.format":                         of("text | json", `xml | ""`),
	"logging.vmodule": of("[{filePattern: a, verbosity: 1}] | []",
		`[{filePattern: "", verbosity: 1}] | [{filePattern: "a=b"}] | [{filePattern: a, verbosity: -1}]`),
	"maxParallelImagePulls":   of("1 | 5", "0 | -1"),
	"memorySwap.swapBehavior": of(`NoSwap | LimitedSwap | ""`, "UnlimitedSwap"),
	"memoryThrottlingFactor":  of("0.9 | 0.5 | 1", "0 | 1.5"),
	"podLogsDir":              of("/var/log/pods | /logs", `logs | /a/../b | /a/ | /é | ""`),
	"registerWithTaints": of("[{key: a, effect: NoSchedule}] | [{key: x.io/a, value: b, effect: NoExecute}]",
		`[{key: a}] | [{key: a, effect: Never}] | [{key: "a b", effect: NoSchedule}] | [{key: a, value: "-"}] | `+
			`[{key: a, effect: NoSchedule, timeAdded: "2020-01-01T00:00:00Z"}] | ["a:NoSchedule"]`),
	"reservedMemory": of("[{numaNode: 0, limits: {memory: 1Gi}}] | [{numaNode: 1, limits: {hugepages-1Gi: 2Gi}}]",
		"[{limits: {cpu: 1}}] | [{limits: {memory: 0}}] | [{limits: {memory: 1GB}}] | "+
			"[{limits: {memory: 1Gi}}, {limits: {memory: 2Gi}}]"),
	"reservedSystemCPUs":               of(`"0" | 0-1 | "0,1" | ""`, "1-0 | one | 0"),
	"showHiddenMetricsForVersion":      of(`""`, `"1.29" | "1.31" | "1.33" | yes`),
	"shutdownGracePeriodByPodPriority": of("[{priority: 0, shutdownGracePeriodSeconds: 9}] | []", "[{priority: low}]"),
	"staticPodURLHeader":               of("{a: [b]}", "{a: b}"),
	"systemReserved":                   reserved,
	"tlsCipherSuites": of(
		"[TLS_AES_128_GCM_SHA256] | [TLS_ECDHE_RSA_WITH_AES_128_GCM_SHA256, TLS_RSA_WITH_RC4_128_SHA]",
		"[ECDHE-RSA-AES128-GCM-SHA256]"),
	"tlsMinVersion":                  of("VersionTLS12 | VersionTLS13", `TLS12 | "1.2"`),
	"topologyManagerPolicy":          of("none | best-effort | restricted | single-numa-node", `None | ""`),
	"topologyManagerScope":           of("pod | container", "node"),
	"tracing.endpoint":               of("localhost:4317 | unix:///a", "http://localhost:4317"),
	"tracing.samplingRatePerMillion": of("0 | 100", "-1 | 1000001"),
	"userNamespaces.idsPerPod":       of("65536 | 131072", "1000 | 70000 | 4294967296"),
}

// flagValues are for the flags that are not spelt like their fields.
var flagValues = map[tables.Type]choices{
	tables.Headers: of("a:b | a:b,a:c", "a=b"),
	tables.Modules: of("a=1 | a=1,b*=2", "a | a=x | =1"),
	tables.Taints: of("a=b:NoSchedule | x.io/a:NoExecute,b=:PreferNoSchedule",
		"a=b | a | a=b:Never | a=b=c:NoSchedule | a:b:NoSchedule | -a:NoSchedule | "),
	tables.Reservations: of("0:memory=1Gi | 0:memory=1Gi,hugepages-2Mi=4Mi;1:memory=2Gi",
		"memory=1Gi | 0:cpu=1 | 0:memory=1GB | x:memory=1Gi | 0:memory=0"),
}

var otherArguments = of(
	"--node-labels=a=b | --node-labels=x.io/a=,node.kubernetes.io/pool=b | "+
		"--node-labels topology.kubernetes.io/zone=a | "+
		"--node-ip=10.0.0.1 | --cloud-provider=external | --hostname_override=n | -v 2 | --seccomp-default | "+
		"--pod-infra-container-image=pause | --housekeeping-interval=10s | --node-labels=a | --provider-id=x://y",
	"--node-labels=node-role.kubernetes.io/a= | --node-labels=a=b/c | --node-labels=a/b/c=d | "+
		"--node-labels=k8s.io/a=b | "+
		"--node-labels=A_.io/a=b | --network-plugin=cni | --cloud-config=/c | --register-schedulable | stray | "+
		"--keep-terminated-pod-volumes | --image-maximum-gc-age=1h | --windows-service | --fail-swap-on false | "+
		"----max-pods=5 | -max-pods=5 | --housekeeping-interval=10 | --v=x | --eviction-hard=memory.available=1Gi | "+
		"--kube-reserved=cpu | --feature-gates=NodeSwap | --iptables-drop-bit=40 | --maximum-dead-containers=x")

// layouts are the files around the fields.
var layouts = choices{
	oddPercent: 4,
	usual:      []string{header + "BODY", header + "BODY", "---\nBODY" + header},
	odd: []string{
		"", "# nothing\n", "BODY", "kind: KubeletConfiguration\nBODY", header + "BODY" + header,
		"apiVersion: kubelet.config.k8s.io/v1\nkind: KubeletConfiguration\nBODY", header + "noSuchField: 1\nBODY",
		header + "BODY\tbad", header + "BODY---\nmaxPods: -1\n", header + "MaxPods: 7\nBODY",
	},
}

// relatedFields are groups in which one field's value bears on another's.
var relatedFields = []string{
	"serializeImagePulls maxParallelImagePulls",
	"imageGCHighThresholdPercent imageGCLowThresholdPercent",
	"imageMinimumGCAge imageMaximumGCAge",
	"shutdownGracePeriod shutdownGracePeriodCriticalPods shutdownGracePeriodByPodPriority",
	"enforceNodeAllocatable cgroupsPerQOS kubeReservedCgroup systemReservedCgroup",
	"reservedSystemCPUs kubeReservedCgroup",
	"nodeStatusUpdateFrequency nodeStatusReportFrequency",
	"evictionHard mergeDefaultEvictionSettings evictionHard",
	"systemCgroups cgroupRoot",
	"logging.format logging.vmodule",
	"resolvConf healthzPort podPidsLimit",
	"registerWithTaints reservedMemory",
	"kubeReserved kubeReserved tlsCipherSuites",
}

// gatesOfFields are the gates that some field needs, and those that switch others.
var gatesOfFields = strings.Fields(`AllAlpha AllBeta CustomCPUCFSQuotaPeriod GracefulNodeShutdown NodeLogQuery NodeSwap
	GracefulNodeShutdownBasedOnPodPriority ImageMaximumGCAge KubeletTracing LoggingAlphaOptions LoggingBetaOptions
	MemoryQoS RotateKubeletServerCertificate KubeletCrashLoopBackOffMax KubeletEnsureSecretPulledImages`)
