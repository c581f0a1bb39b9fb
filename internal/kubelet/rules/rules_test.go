package rules

import (
	"cmp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/pos"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/finding"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/kubelet/flags"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/kubelet/kubeletconfig"
)

const header = "apiVersion: kubelet.config.k8s.io/v1beta1\nkind: KubeletConfiguration\n"

// image is a joined Linux node with kubelet 1.34, unless it says otherwise.
type image struct {
	minor              int
	windows, unjoined  bool
	args, main, dropIn string
}

func (i image) sources() kubeletconfig.Sources {
	sources := kubeletconfig.Sources{
		Minor:   cmp.Or(i.minor, 34),
		Windows: i.windows,
		Args:    flags.Words(pos.Origin{File: "unit", Line: 7}, strings.Fields("--config=/c "+i.args)...),
	}
	if !i.unjoined {
		sources.Main = &kubeletconfig.File{Path: "/c", Content: []byte(header + i.main)}
	}
	if i.dropIn != "" {
		sources.Args = append(flags.Words(pos.Origin{}, "--config-dir=/d"), sources.Args...)
		sources.DropIns = []kubeletconfig.File{{Path: "/d/1.conf", Content: []byte(header + i.dropIn)}}
	}
	return sources
}

// summary gives each fault as its origin and what it involves, with a question mark if it is not certain.
func summary(refusals Refusals) string {
	var lines []string
	for _, fault := range refusals.All() {
		names := append(fault.Names(finding.FlagKind), fault.Names(finding.FieldKind)...)
		line := fault.At.String() + " " + strings.Join(names, ",")
		if fault.Certainty != finding.Certain {
			line += "?"
		}
		lines = append(lines, line)
	}
	return strings.Join(lines, "; ")
}

func TestRules(t *testing.T) {
	const strictCPUs = "cpuManagerPolicyOptions: {strict-cpu-reservation: 'true'}\n" +
		"cpuManagerPolicy: static\nreservedSystemCPUs: '0'"
	const staticMemory = "reservedMemory: [{numaNode: 0, limits: {memory: 1Gi}}]\nmemoryManagerPolicy: Static"
	for name, c := range map[string]struct {
		image
		want string
	}{
		"unknown flag":           {image{args: "--no-such"}, "unit:7 no-such"},
		"unknown flag, 1.37":     {image{minor: 37, args: "--no-such"}, "unit:7 no-such"},
		"unknown flag, 1.38":     {image{minor: 38, args: "--no-such"}, "unit:7 no-such?"},
		"removed flag":           {image{minor: 37, args: "--containerd=/s"}, "unit:7 containerd"},
		"flag not yet removed":   {image{minor: 36, args: "--containerd=/s"}, ""},
		"removed flag, old":      {image{minor: 27, args: "--log-dir=/l --no-such"}, "unit:7 log-dir"},
		"Windows flag on Linux":  {image{args: "--windows-service"}, "unit:7 windows-service"},
		"Windows flag":           {image{windows: true, args: "--windows-service"}, ""},
		"flag without its value": {image{args: "--root-dir"}, "unit:7 root-dir"},
		"every fault":            {image{args: "--v=x --port=y"}, "unit:7 v; unit:7 port"},
		"removed gate":           {image{main: "featureGates: {CPUManager: true}"}, "/c:3 featureGates.CPUManager"},
		"locked gate":            {image{main: "featureGates: {NodeSwap: false}"}, "/c:3 featureGates.NodeSwap"},
		"locked gate's default":  {image{main: "featureGates: {NodeSwap: true}"}, ""},
		"unknown gate, 1.38":     {image{minor: 38, main: "featureGates: {New: true}"}, "/c:3 featureGates.New?"},
		"gate's need": {image{minor: 35, main: "featureGates: {UserNamespacesSupport: false}"},
			"/c:3 featureGates.UserNamespacesSupport,featureGates.ProcMountType"},
		"field without its gate": {image{main: "cpuCFSQuotaPeriod: 5ms"},
			"/c:3 cpuCFSQuotaPeriod,featureGates.CustomCPUCFSQuotaPeriod"},
		"field with its gate": {image{main: "cpuCFSQuotaPeriod: 5ms", args: "--feature-gates=AllAlpha=true",
			minor: 31}, ""},
		"wrong type":              {image{dropIn: "maxPods: many"}, "/d/1.conf:3 maxPods"},
		"repeated key in drop-in": {image{dropIn: "port: 1\nport: 2"}, "/d/1.conf:4 "},
		"out of range":            {image{args: "--max-pods=-1"}, "unit:7 max-pods,maxPods"},
		"a flag mends a field":    {image{main: "maxPods: -1", args: "--max-pods=1"}, ""},
		"reserved label":          {image{args: "--node-labels=node-role.kubernetes.io/a="}, "unit:7 node-labels"},
		"allowed label":           {image{args: "--node-labels=node.kubernetes.io/a=b"}, ""},
		"taint's effect": {image{main: "registerWithTaints: [{key: a, effect: X}]"},
			"/c:3 registerWithTaints"},
		"valid taint":             {image{args: "--register-with-taints=a=b:NoSchedule"}, ""},
		"built-in cloud":          {image{args: "--cloud-provider=aws"}, "unit:7 cloud-provider"},
		"external cloud":          {image{args: "--cloud-provider=external"}, ""},
		"old cloud behind a gate": {image{minor: 29, args: "--cloud-provider=gce --feature-gates=AllBeta=false"}, ""},
		"two IPv4 addresses":      {image{args: "--node-ip=10.0.0.1,10.0.0.2"}, "unit:7 node-ip"},
		"dual stack":              {image{args: "--node-ip=10.0.0.1,fd00::1"}, ""},
		"eviction signal":         {image{main: "evictionHard: {memory: 1Gi}"}, "/c:3 evictionHard.memory"},
		"eviction quantity": {image{main: "evictionHard: {pid.available: 1GB}"},
			"/c:3 evictionHard.pid.available"},
		"soft eviction without grace": {image{main: "evictionSoft: {pid.available: 5%}"},
			"/c:3 evictionSoft.pid.available,evictionSoftGracePeriod.pid.available"},
		"soft eviction": {image{main: "evictionSoft: {pid.available: 5%}\nevictionSoftGracePeriod: {pid.available: 1m}"}, ""},
		"grace period": {image{main: "evictionSoftGracePeriod: {pid.available: soon}"},
			"/c:3 evictionSoftGracePeriod.pid.available"},
		"reclaim": {image{main: "evictionMinimumReclaim: {pid.available: 0%, nodefs.available: '0'}"},
			"/c:3 evictionMinimumReclaim.pid.available"},
		"share for QoS":     {image{main: "qosReserved: {memory: 1Gi}"}, "/c:3 qosReserved.memory"},
		"reserved quantity": {image{main: "kubeReserved: {memory: 1GB}"}, "/c:3 kubeReserved.memory"},
		"static without CPU": {image{main: "cpuManagerPolicy: static"},
			"/c:3 cpuManagerPolicy,reservedSystemCPUs"},
		"static with CPU":          {image{main: "cpuManagerPolicy: static", args: "--kube-reserved=cpu=1"}, ""},
		"cgroup driver":            {image{unjoined: true, dropIn: "cgroupDriver: bogus"}, "/d/1.conf:3 cgroupDriver?"},
		"baked bad value":          {image{unjoined: true, dropIn: "port: -1"}, "/d/1.conf:3 port"},
		"cgroup driver on Windows": {image{windows: true, main: "cgroupDriver: bogus"}, ""},
		"the machine's sysctl":     {image{main: "allowedUnsafeSysctls: [vm.swappiness]"}, "/c:3 allowedUnsafeSysctls"},
		"a pod's sysctls":          {image{args: "--allowed-unsafe-sysctls=net.*,net/a/b,kernel.msg*,kernel.sem"}, ""},
		"sysctl, 1.36":             {image{minor: 36, main: "allowedUnsafeSysctls: [user.*]"}, "/c:3 allowedUnsafeSysctls?"},
		"no sync":                  {image{args: "--sync-frequency=0s"}, "unit:7 sync-frequency,syncFrequency"},
		"kubeadm's zero sync":      {image{main: "syncFrequency: 0s"}, ""},
		"empty root folder":        {image{args: "--root-dir="}, "unit:7 root-dir"},
		"pipe on Linux":            {image{main: "containerRuntimeEndpoint: npipe:////./p"}, "/c:3 containerRuntimeEndpoint"},
		"pipe on Windows":          {image{windows: true, main: "containerRuntimeEndpoint: npipe:////./p"}, ""},
		"lock watch on Windows": {image{windows: true, args: "--exit-on-lock-contention --lock-file=l"},
			"unit:7 exit-on-lock-contention"},
		"lock watch on Linux": {image{args: "--exit-on-lock-contention --lock-file=l"}, ""},
		"static without CPU on Windows": {
			image{windows: true, main: "cpuManagerPolicy: static", args: "--feature-gates=WindowsCPUAndMemoryAffinity=true"},
			"/c:3 cpuManagerPolicy,reservedSystemCPUs"},
		"no CPU manager on Windows": {image{windows: true, main: "cpuManagerPolicy: static"}, ""},
		"bare socket":               {image{main: "containerRuntimeEndpoint: /run/a.sock"}, ""},
		"certificate alone":         {image{main: "tlsCertFile: /a"}, "/c:3 tlsCertFile,tlsPrivateKeyFile"},
		"certificate and key":       {image{main: "tlsCertFile: /a", args: "--tls-private-key-file=/b"}, ""},
		"topology option": {image{main: "topologyManagerPolicyOptions: {a: b}\ntopologyManagerPolicy: restricted"},
			"/c:3 topologyManagerPolicyOptions.a"},
		"unread topology option": {image{main: "topologyManagerPolicyOptions: {a: b}"}, ""},
		"alpha CPU option": {image{minor: 32, main: strictCPUs},
			"/c:3 cpuManagerPolicyOptions.strict-cpu-reservation,featureGates.CPUManagerPolicyAlphaOptions"},
		"CPU option with its gate": {
			image{minor: 32, main: strictCPUs, args: "--feature-gates=CPUManagerPolicyAlphaOptions=true"}, ""},
		"CPU option out of alpha": {image{main: strictCPUs}, ""},
		"memory that does not add up": {image{main: staticMemory}, "/c:3 reservedMemory,memoryManagerPolicy," +
			"kubeReserved.memory,systemReserved.memory,evictionHard.memory.available"},
		"memory with the default threshold": {image{main: staticMemory, args: "--kube-reserved=memory=924Mi"}, ""},
		"memory with a percentage":          {image{main: staticMemory, args: "--eviction-hard=memory.available<5%"}, ""},
		"relation on a node": {image{dropIn: "maxParallelImagePulls: 5"},
			"/d/1.conf:3 maxParallelImagePulls,serializeImagePulls"},
		"relation that a join can mend": {image{unjoined: true, dropIn: "maxParallelImagePulls: 5"},
			"/d/1.conf:3 maxParallelImagePulls,serializeImagePulls?"},
		"relation baked in whole": {
			image{unjoined: true, dropIn: "maxParallelImagePulls: 5\nserializeImagePulls: true"},
			"/d/1.conf:3 maxParallelImagePulls,serializeImagePulls"},
	} {
		assert.Equal(t, c.want, summary(Check(c.sources())), name)
	}
}

func TestRulesOfSomeReleases(t *testing.T) {
	const sysctls = "featureGates: {DefaultPodSysctls: true}\ndefaultPodSysctls: "
	const static = "cpuManagerPolicy: static\nreservedSystemCPUs: '0'\ncpuManagerPolicyOptions: "
	// Each configuration has a mark for each release from 1.34 to 1.38: E for certain, ? for possible, . for valid.
	for main, want := range map[string]string{
		"featureGates: {NoSuch: true}":                      "EEEE?",
		"featureGates: {ComponentSLIs: true}":               ".EEEE",
		"featureGates: {MemoryManager: true}":               "..EEE",
		"featureGates: {SidecarContainers: true}":           "...EE",
		"featureGates: {NativeHistograms: true}":            "EE...",
		"featureGates: {WorkloadAwarePreemption: false}":    "EE.EE",
		"imageMinimumGCAge: -1m":                            "..EEE",
		"memoryThrottlingFactor: 0.8":                       ".....",
		"tlsCurvePreferences: [23, 4588]":                   ".....",
		"tlsCurvePreferences: [23, 23]":                     "..EEE",
		"tlsCurvePreferences: [256]":                        "..???",
		"allowedUnsafeSysctls: [vm.swappiness]":             "EEEE?",
		"allowedUnsafeSysctls: [user.*, kernel.domainname]": "E??..",
		static + "{full-cpus-only: 'true'}":                 "EEEE?",

		"featureGates: {MemoryQoS: false}\nmemoryThrottlingFactor: 0.8": "...EE",
		"featureGates: {MemoryQoS: false}\nmemoryThrottlingFactor: 0.9": ".....",
		"featureGates: {MemoryQoS: false}":                              ".....",

		sysctls + "{net.a.b: '1', user.c: '1', net/a.b/c: '1', net.a.b.c: '1'}": "EEE..",
		sysctls + "{vm.max_map_count: '1'}":                                     "EEEE?",
		sysctls + "{net.*: '1'}":                                                "EEEE?",
		sysctls + "{net.a.b: '1', net/a/b: '2'}":                                "EEEE?",
	} {
		got := ""
		for minor := 34; minor <= 38; minor++ {
			switch faults := Check(image{minor: minor, main: main}.sources()).All(); {
			case len(faults) == 0:
				got += "."
			case faults[0].Certainty == finding.Certain:
				got += "E"
			default:
				got += "?"
			}
		}
		assert.Equal(t, want, got, main)
	}
}

func TestKubeadmsDefaultIsValidEverywhere(t *testing.T) {
	for minor := 29; minor <= 38; minor++ {
		assert.Empty(t, Check(image{minor: minor, unjoined: true}.sources()).All(), minor)
		windows := image{minor: minor, unjoined: true, windows: true,
			args: "--cgroups-per-qos=false --enforce-node-allocatable= --windows-service --resolv-conf="}
		assert.Empty(t, Check(windows.sources()).All(), minor)
	}
}

func TestNoArgumentsAreValidEverywhere(t *testing.T) {
	for minor := 29; minor <= 38; minor++ {
		assert.Empty(t, Check(kubeletconfig.Sources{Minor: minor}).All(), minor)
	}
}

func TestAnUnknownReleaseKeepsOnlyWhatIsAlwaysAFault(t *testing.T) {
	const args = "--network-plugin=cni --cloud-config=/c --max-pods=-1 --feature-gates=NodeSwap=false"
	sources := image{args: args}.sources()
	sources.Minor = 0
	assert.Equal(t, "unit:7 network-plugin; unit:7 max-pods,maxPods", summary(Check(sources)))
}

func TestAnUnknownReleaseMayKnowMoreNames(t *testing.T) {
	sources := image{args: "--no-such"}.sources()
	sources.Minor = 0
	assert.Equal(t, "unit:7 no-such?", summary(Check(sources)))
}

func TestComputedTextIsNotJudged(t *testing.T) {
	sources := image{args: "--max-pods=%n --node-labels=a=%H --cloud-provider=%i"}.sources()
	require.Len(t, Check(sources).All(), 3)
	for i := range sources.Args {
		sources.Args[i].Computed = true
	}
	assert.Empty(t, Check(sources).All())
}

func TestMessagesNameTheCauseAndTheFix(t *testing.T) {
	faults := Check(image{args: "--image-maximum-gc-age=24h --manifest-url-header=hunter2"}.sources()).All()
	require.Len(t, faults, 2)
	assert.Equal(t, "kubelet 1.34 has no flag --image-maximum-gc-age.", faults[0].Message.Render())
	assert.Equal(t, "Remove it, and set the configuration field imageMaximumGCAge.", faults[0].Fix.Render())
	assert.Equal(t, "kubelet cannot read the value of --manifest-url-header.", faults[1].Message.Render())
	assert.Equal(t, "Make it like name:value,name:value.", faults[1].Fix.Render())
}
