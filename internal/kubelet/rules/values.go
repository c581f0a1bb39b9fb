package rules

import (
	"fmt"
	"math"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/finding"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/kubelet/tables"
)

// ranges checks the numbers and durations that have bounds of their own.
func ranges(s start) []finding.Finding {
	var faults []finding.Finding
	number := func(least, most float64, paths string) {
		wanted := fmt.Sprintf("a number from %.0f to %.0f", least, most)
		if math.IsInf(most, 1) {
			wanted = fmt.Sprintf("%.0f or more", least)
		}
		for path := range strings.FieldsSeq(paths) {
			if s.text(path) != "" && (s.number(path) < least || s.number(path) > most) {
				faults = append(faults, s.valueFault(path, wanted))
			}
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

	refuseIf := func(isBad bool, path, wanted string) {
		if isBad && s.text(path) != "" {
			faults = append(faults, s.valueFault(path, wanted))
		}
	}
	period := func(path string, least, most time.Duration) {
		refuseIf(s.duration(path) < least || s.duration(path) > most, path, fmt.Sprintf("from %s to %s", least, most))
	}
	period("cpuCFSQuotaPeriod", time.Millisecond, time.Second)
	period("crashLoopBackOff.maxContainerRestartPeriod", time.Second, 5*time.Minute)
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
	_, isCPUSet := countCPUs(s.text("reservedSystemCPUs"))
	refuseIf(!isCPUSet, "reservedSystemCPUs", "a list of CPUs such as 0-1,4")
	previous := fmt.Sprintf("1.%d", s.minor-1)
	refuseIf(s.text("showHiddenMetricsForVersion") != previous, "showHiddenMetricsForVersion", previous+", or empty")

	if s.has("podLogsDir") && !s.windows && !isPlainPath(s.text("podLogsDir")) {
		faults = append(faults, s.valueFault("podLogsDir", "a clean absolute path in ASCII"))
	}
	if s.text("containerRuntimeEndpoint") == "" {
		faults = append(faults, s.valueFault("containerRuntimeEndpoint", "the runtime's socket"))
	}
	refuseIf(s.minor >= 33 && s.number("containerLogMaxFiles") < 2, "containerLogMaxFiles", "2 or more")
	return faults
}

// logFilesOf132 is the limit that joined kubelet's validation in 1.33.
func logFilesOf132(s start) []finding.Finding {
	if s.minor >= 33 || s.number("containerLogMaxFiles") >= 2 {
		return nil
	}
	return []finding.Finding{s.valueFault("containerLogMaxFiles", "2 or more")}
}

func isPlainPath(dir string) bool {
	isASCII := !strings.ContainsFunc(dir, func(r rune) bool { return r > unicode.MaxASCII })
	return isASCII && path.IsAbs(dir) && path.Clean(dir) == dir
}

// countCPUs reads a list such as 0-1,4.
func countCPUs(list string) (count int, ok bool) {
	if list == "" {
		return 0, true
	}
	for item := range strings.SplitSeq(list, ",") {
		from, to, isRange := strings.Cut(item, "-")
		if !isRange {
			to = from
		}
		first, firstErr := strconv.Atoi(from)
		last, lastErr := strconv.Atoi(to)
		if firstErr != nil || lastErr != nil || first > last {
			return 0, false
		}
		count += last - first + 1
	}
	return count, true
}

// oneOf refuses a field's value unless it is among the allowed ones.
func (s start) oneOf(path string, allowed ...string) []finding.Finding {
	if !s.has(path) || slices.Contains(allowed, s.text(path)) {
		return nil
	}
	named := slices.DeleteFunc(slices.Clone(allowed), func(value string) bool { return value == "" })
	return []finding.Finding{s.valueFault(path, "one of "+strings.Join(named, ", "))}
}

// choices checks the fields that take one of a few words.
func choices(s start) []finding.Finding {
	faults := slices.Concat(
		s.oneOf("hairpinMode", "none", "hairpin-veth", "promiscuous-bridge"),
		s.oneOf("topologyManagerPolicy", "none", "best-effort", "restricted", "single-numa-node"),
		s.oneOf("topologyManagerScope", "container", "pod"),
		s.oneOf("memoryReservationPolicy", "", "None", "TieredReservation"),
		s.oneOf("logging.format", "text", "json"),
		s.oneOf("imagePullCredentialsVerificationPolicy",
			"", "NeverVerify", "NeverVerifyPreloadedImages", "NeverVerifyAllowlistedImages", "AlwaysVerify"),
	)
	if s.minor < 30 {
		return append(faults, s.oneOf("memorySwap.swapBehavior", "", "LimitedSwap", "UnlimitedSwap")...)
	}
	return append(faults, s.oneOf("memorySwap.swapBehavior", "", "NoSwap", "LimitedSwap")...)
}

// serving checks the TLS settings of kubelet's own server.
func serving(s start) []finding.Finding {
	faults := s.oneOf("tlsMinVersion", "", "VersionTLS10", "VersionTLS11", "VersionTLS12", "VersionTLS13")
	for _, name := range s.words("tlsCipherSuites") {
		if _, known := tables.Ciphers().Find(name, s.minor); !known {
			fault := s.fieldFault([]string{"tlsCipherSuites"},
				fmt.Sprintf("kubelet does not know the cipher suite %q.", name),
				"Use the names that kubelet --help lists, such as TLS_AES_128_GCM_SHA256.")
			fault = fault.CertainIf(s.minor <= tables.Newest || !strings.HasPrefix(name, "TLS_"))
			faults = append(faults, fault)
		}
	}
	return faults
}

// curves checks the numbers of the key exchanges that kubelet's server offers.
func curves(s start) []finding.Finding {
	const path = "tlsCurvePreferences"
	if !s.has(path) {
		return nil
	}
	ids := s.words(path)
	known := strings.Fields("23 24 25 29 4587 4588 4589")
	for i, id := range ids {
		if slices.Contains(ids[:i], id) {
			return []finding.Finding{s.valueFault(path, "a list that names "+id+" once")}
		}
	}
	if !slices.ContainsFunc(ids, func(id string) bool { return !slices.Contains(known, id) }) {
		return nil
	}
	// A kubelet that is built with a later Go may know more.
	return []finding.Finding{s.valueFault(path, "a list of numbers from "+strings.Join(known, ", ")).Possible()}
}

// imageAllowlist checks the patterns of the images that any pod may use once they are on the node.
func imageAllowlist(s start) []finding.Finding {
	const field = "preloadedImagesVerificationAllowlist"
	if !s.has(field) {
		return nil
	}
	var faults []finding.Finding
	for _, pattern := range slices.DeleteFunc(s.words(field), isImagePattern) {
		faults = append(faults, s.fieldFault([]string{field}, fmt.Sprintf("kubelet refuses %q in %s.", pattern, field),
			"Write an image's name without a tag or digest, or a prefix that ends in /*."))
	}
	return faults
}

func isImagePattern(pattern string) bool {
	name, isPrefix := strings.CutSuffix(pattern, "/*")
	hasTagOrDigest := !isPrefix && strings.ContainsAny(path.Base(name), ":@")
	return name != "" && pattern == strings.TrimSpace(pattern) && !strings.Contains(name, "*") && !hasTagOrDigest
}

func logging(s start) []finding.Finding {
	var faults []finding.Finding
	modules := s.config.Items("logging.vmodule")
	if len(modules) > 0 && s.text("logging.format") == "json" {
		faults = append(faults, s.fieldFault([]string{"logging.vmodule", "logging.format"},
			"logging.vmodule works only with the text format.", "Remove it, or use the text format."))
	}
	for _, module := range modules {
		if pattern := member(module, "filePattern"); pattern == "" || strings.ContainsAny(pattern, "=,") {
			faults = append(faults, s.valueFault("logging.vmodule", "a list of file patterns without = or a comma"))
		}
	}
	scheme, _, hasScheme := strings.Cut(s.text("tracing.endpoint"), "://")
	if hasScheme && !slices.Contains([]string{"dns", "unix", "unix-abstract"}, scheme) {
		faults = append(faults, s.valueFault("tracing.endpoint", "host:port, or a dns or unix address"))
	}
	return faults
}

// member returns one member of a list's item as text.
func member(item any, name string) string {
	object, _ := item.(map[string]any)
	if object[name] == nil {
		return ""
	}
	return fmt.Sprint(object[name])
}
