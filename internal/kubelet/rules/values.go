package rules

import (
	"fmt"
	"math"
	"path"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/kubelet/kubeletconfig"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/kubelet/tables"
)

// ranges checks the numbers and durations that have bounds of their own.
func ranges(s *start) {
	refuseIf := func(isBad bool, path, wanted string) { s.require(!isBad || !s.isSet(path), path, wanted) }
	number := func(least, most float64, paths string) {
		wanted := fmt.Sprintf("a number from %.0f to %.0f", least, most)
		if math.IsInf(most, 1) {
			wanted = fmt.Sprintf("%.0f or more", least)
		}
		for path := range strings.FieldsSeq(paths) {
			refuseIf(s.number(path) < least || s.number(path) > most, path, wanted)
		}
	}
	unbounded := math.Inf(1)
	number(0, unbounded, `eventBurst eventRecordQPS kubeAPIBurst kubeAPIQPS maxOpenFiles maxPods podsPerCore
		registryBurst registryPullQPS`)
	number(1, unbounded, "nodeLeaseDurationSeconds maxParallelImagePulls containerLogMaxWorkers")
	number(-1, unbounded, "nodeStatusMaxImages")
	number(0, 100, "imageGCHighThresholdPercent imageGCLowThresholdPercent")
	number(0, 31, "iptablesDropBit iptablesMasqueradeBit")
	number(-1000, 1000, "oomScoreAdj")
	number(1, 65535, "port")
	number(0, 65535, "healthzPort readOnlyPort")
	number(0, 1_000_000, "tracing.samplingRatePerMillion")
	number(0, math.MaxInt32, "logging.verbosity")

	period := func(path string, least, most time.Duration) {
		refuseIf(s.duration(path) < least || s.duration(path) > most, path, fmt.Sprintf("from %s to %s", least, most))
	}
	period("cpuCFSQuotaPeriod", time.Millisecond, time.Second)
	period(restartPeriod, time.Second, 5*time.Minute)
	refuseIf(s.duration("containerLogMonitorInterval") < 3*time.Second, "containerLogMonitorInterval", "3s or more")
	refuseIf(s.minor >= 36 && s.duration("imageMinimumGCAge") < 0, "imageMinimumGCAge", "0s or more")
	refuseIf(s.duration("imageMaximumGCAge") < 0, "imageMaximumGCAge", "0s or more")
	for _, path := range []string{"shutdownGracePeriod", "shutdownGracePeriodCriticalPods"} {
		isTooShort := s.duration(path) != 0 && s.duration(path) < time.Second
		refuseIf(isTooShort && s.gate("GracefulNodeShutdown"), path, "0s, or 1s or more")
	}
	flush, _ := time.ParseDuration(s.config.Meaning("logging.flushFrequency"))
	refuseIf(flush <= 0, "logging.flushFrequency", "more than 0s")

	factor := s.number("memoryThrottlingFactor")
	refuseIf(factor <= 0 || factor > 1, "memoryThrottlingFactor", "more than 0, and at most 1")
	ids := s.number("userNamespaces.idsPerPod")
	refuseIf(!s.windows && (ids < 65536 || math.Mod(ids, 65536) != 0 || ids > math.MaxUint32),
		"userNamespaces.idsPerPod", "a multiple of 65536 that fits in 32 bits")
	refuseIf(s.minor >= 32 && s.isOn("runOnce"), "runOnce", "false, because that mode is gone")
	_, isCPUSet := kubeletconfig.ParseCPUs(s.text("reservedSystemCPUs"))
	refuseIf(!isCPUSet, "reservedSystemCPUs", "a list of CPUs such as 0-1,4")
	previous := fmt.Sprintf("1.%d", s.minor-1)
	refuseIf(s.text("showHiddenMetricsForVersion") != previous, "showHiddenMetricsForVersion", previous+", or empty")
	s.require(!s.has("podLogsDir") || s.windows || isPlainPath(s.text("podLogsDir")),
		"podLogsDir", "a clean absolute path in ASCII")
	s.require(s.isSet("containerRuntimeEndpoint"), "containerRuntimeEndpoint", "the runtime's socket")
	refuseIf(s.minor >= 33 && s.number("containerLogMaxFiles") < 2, "containerLogMaxFiles", "2 or more")
}

// logFilesOf132 is the limit that joined kubelet's validation in 1.33.
func logFilesOf132(s *start) {
	s.require(s.minor >= 33 || s.number("containerLogMaxFiles") >= 2, "containerLogMaxFiles", "2 or more")
}

func isPlainPath(dir string) bool {
	isASCII := !strings.ContainsFunc(dir, func(r rune) bool { return r > unicode.MaxASCII })
	return isASCII && path.IsAbs(dir) && path.Clean(dir) == dir
}

// choices checks the fields that take one of a few words. An empty word, if it is allowed, comes first.
func choices(s *start) {
	s.oneOf("hairpinMode", "none", "hairpin-veth", "promiscuous-bridge")
	s.oneOf("topologyManagerPolicy", "none", "best-effort", "restricted", "single-numa-node")
	s.oneOf("topologyManagerScope", "container", "pod")
	s.oneOf("memoryReservationPolicy", "", "None", "TieredReservation")
	s.oneOf("logging.format", "text", "json")
	s.oneOf(pullPolicy, "", "NeverVerify", "NeverVerifyPreloadedImages", "NeverVerifyAllowlistedImages", "AlwaysVerify")
	if s.minor < 30 {
		s.oneOf("memorySwap.swapBehavior", "", "LimitedSwap", "UnlimitedSwap")
	} else {
		s.oneOf("memorySwap.swapBehavior", "", "NoSwap", "LimitedSwap")
	}
}

// serving checks the TLS settings of kubelet's own server.
func serving(s *start) {
	s.oneOf("tlsMinVersion", "", "VersionTLS10", "VersionTLS11", "VersionTLS12", "VersionTLS13")
	for _, name := range s.words("tlsCipherSuites") {
		if _, known := tables.Ciphers().Find(name, s.minor); !known {
			s.add(s.fieldFault(fields{"tlsCipherSuites"}, "kubelet does not know the cipher suite %q.", name).
				CertainIf(s.minor <= tables.Newest || !strings.HasPrefix(name, "TLS_")).
				Fixf("Use the names that kubelet --help lists, such as TLS_AES_128_GCM_SHA256."))
		}
	}
}

// curves checks the numbers of the key exchanges that kubelet's server offers.
func curves(s *start) {
	const path = "tlsCurvePreferences"
	ids := s.words(path)
	for i, id := range ids {
		if slices.Contains(ids[:i], id) {
			s.add(s.valueFault(path, "a list that names "+id+" once"))
			return
		}
	}
	known := strings.Fields("23 24 25 29 4587 4588 4589")
	if slices.ContainsFunc(ids, func(id string) bool { return !slices.Contains(known, id) }) {
		// A kubelet that is built with a later Go may know more.
		s.add(s.valueFault(path, "a list of numbers from "+strings.Join(known, ", ")).Possible())
	}
}

// imageAllowlist checks the patterns of the images that any pod may use once they are on the node.
func imageAllowlist(s *start) {
	for _, pattern := range slices.DeleteFunc(s.words(allowlist), isImagePattern) {
		s.add(s.fieldFault(fields{allowlist}, "kubelet refuses %q in %s.", pattern, allowlist).
			Fixf("Write an image's name without a tag or digest, or a prefix that ends in /*."))
	}
}

func isImagePattern(pattern string) bool {
	name, isPrefix := strings.CutSuffix(pattern, "/*")
	hasTagOrDigest := !isPrefix && strings.ContainsAny(path.Base(name), ":@")
	return name != "" && pattern == strings.TrimSpace(pattern) && !strings.Contains(name, "*") && !hasTagOrDigest
}

func logging(s *start) {
	modules := s.config.Items("logging.vmodule")
	if len(modules) > 0 && s.text("logging.format") == "json" {
		s.add(s.fieldFault(fields{"logging.vmodule", "logging.format"}, "logging.vmodule works only with the text format.").
			Fixf("Remove it, or use the text format."))
	}
	for _, module := range modules {
		pattern := member(module, "filePattern")
		s.require(pattern != "" && !strings.ContainsAny(pattern, "=,"),
			"logging.vmodule", "a list of file patterns without = or a comma")
	}
	scheme, _, hasScheme := strings.Cut(s.text("tracing.endpoint"), "://")
	s.require(!hasScheme || slices.Contains([]string{"dns", "unix", "unix-abstract"}, scheme),
		"tracing.endpoint", "host:port, or a dns or unix address")
}

// member returns one member of a list's item as text.
func member(item any, name string) string {
	object, _ := item.(map[string]any)
	if object[name] == nil {
		return ""
	}
	return fmt.Sprint(object[name])
}
