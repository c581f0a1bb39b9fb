package check

import (
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/pos"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/quote"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/finding"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/service/systemd/unit"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target/mounts"
)

// swap finds swap that is on now or comes on at boot, if kubelet is set to refuse that.
func swap(p *pass) {
	_, err := strconv.ParseBool(p.Command.Value("fail-swap-on"))
	isFilledInLater := p.Command.Settings().Has("fail-swap-on") && err != nil
	if isFilledInLater || p.isOff("failSwapOn") {
		return
	}
	refuses := func(fault finding.Finding, remedy string) {
		p.stops(fault.About(finding.Swap).Lacking(finding.Field("failSwapOn")).
			Fixf("%s To keep swap, set failSwapOn to false.", remedy))
	}
	areas, isKnown := p.Kernel("/proc/swaps")
	var active []string
	for line := range strings.Lines(areas) {
		if name := strings.Fields(line)[0]; name != "Filename" {
			active = append(active, name)
		}
	}
	if len(active) > 0 && !p.Predicted {
		refuses(finding.SwapOn.In("/proc/swaps", "Swap is on (%s), and kubelet refuses to start with swap.",
			strings.Join(active, ", ")), "Run swapoff -a.")
	}
	sources := swapSources(p.SwapFrom)
	if len(sources) == 0 && p.SwapFrom != p.Target {
		sources = swapSources(p.Target)
	}
	// A template's command has the last word before kubelet's first start.
	if len(sources) == 0 || isKnown && p.Predicted || turnsSwapOffAtBoot(p.Target) {
		return
	}
	for _, source := range sources {
		remedy := "Remove the line."
		if source.Unit != "" {
			remedy = "Run systemctl mask " + quote.Shell(source.Unit) + "."
		}
		// On a booted machine kubelet's next start comes before the next boot.
		refuses(finding.SwapOn.At(source.Origin, "%s is set to turn swap on at boot, and kubelet refuses to start with swap.",
			source.Name).CertainIf(!p.HasNodesKernel && !source.Optional), remedy)
	}
}

// swapSource is one thing that turns swap on at boot.
type swapSource struct {
	pos.Origin
	// Name is the device, file or unit.
	Name string
	// Unit is the systemd unit to mask. It is empty for a line of fstab.
	Unit string
	// Optional means that the boot may well go on without it.
	Optional bool
}

func swapSources(t *target.Target) []swapSource {
	return slices.Concat(fstabSwap(t), zramSwap(t), enabledSwapUnits(t))
}

func isMasked(t *target.Target, name string) bool {
	content, err := t.Files.ReadFile(path.Join(unit.AdminDir, name))
	return err == nil && len(content) == 0
}

func fstabSwap(t *target.Target) []swapSource {
	if isMasked(t, "swap.target") {
		return nil
	}
	var sources []swapSource
	entries, _ := mounts.Fstab(t.Files) // An fstab that we may not read shows no swap.
	for _, entry := range entries {
		device := devicePath(entry.Device)
		if !entry.IsSwap() || entry.IsManual || isMasked(t, swapUnitName(device)) {
			continue
		}
		isGone := !strings.HasPrefix(device, "/dev/") && !t.Files.Exists(device)
		sources = append(sources, swapSource{Origin: entry.Origin, Name: entry.Device, Optional: isGone || entry.IsOptional})
	}
	return sources
}

// devicePath turns a tag such as UUID=1234 into the link that udev makes for it.
func devicePath(source string) string {
	tag, value, isTag := strings.Cut(source, "=")
	if !isTag {
		return source
	}
	return "/dev/disk/by-" + strings.ToLower(tag) + "/" + strings.Trim(value, `"`)
}

// swapUnitName does what "systemd-escape --path --suffix=swap" does.
func swapUnitName(device string) string {
	const plain = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789:_."
	var name strings.Builder
	for i, c := range []byte(strings.Trim(path.Clean(device), "/")) {
		switch {
		case c == '/':
			name.WriteByte('-')
		case strings.IndexByte(plain, c) < 0, c == '.' && i == 0:
			fmt.Fprintf(&name, `\x%02x`, c)
		default:
			name.WriteByte(c)
		}
	}
	return name.String() + ".swap"
}

// zramSwap reads the configuration of zram-generator, which Fedora installs by default.
func zramSwap(t *target.Target) []swapSource {
	const generator = "/systemd/system-generators/zram-generator"
	_, err := t.Files.Lstat("/etc" + generator)
	isReplaced := err == nil
	configs := t.Glob("/etc/systemd/zram-generator.conf", "/usr/lib/systemd/zram-generator.conf")
	if isReplaced || len(configs) == 0 || !t.Files.Exists("/usr/lib"+generator) || isMasked(t, "swap.target") {
		return nil
	}
	files := slices.Concat(configs[:1], t.Glob("/etc/systemd/zram-generator.conf.d/*.conf"))
	var sources []swapSource
	var device string
	for _, line := range settingLines(t, files...) {
		key, value, _ := strings.Cut(strings.ReplaceAll(line.Text, " ", ""), "=")
		isDevice := func(source swapSource) bool { return source.Name == device }
		switch {
		case strings.HasPrefix(key, "[zram"):
			device = strings.Trim(key, "[]")
			name := "dev-" + device + ".swap"
			if !isMasked(t, name) && !slices.ContainsFunc(sources, isDevice) {
				// Whether the device is made can depend on the node's memory.
				sources = append(sources, swapSource{Origin: line.Origin, Name: device, Unit: name, Optional: true})
			}
		case key == "mount-point", key == "fs-type" && value != "swap", key == "zram-size" && value == "0":
			sources = slices.DeleteFunc(sources, isDevice)
		}
	}
	return sources
}

// enabledSwapUnits finds swap units, and the services with which distributions set swap up.
func enabledSwapUnits(t *target.Target) []swapSource {
	var sources []swapSource
	for _, pattern := range []string{"*.swap", "zramswap.service", "zram-config.service", "dphys-swapfile.service"} {
		for _, link := range t.Glob(unit.AdminDir+"/*.wants/"+pattern, unit.AdminDir+"/*.requires/"+pattern) {
			name := path.Base(link)
			wantedBy := strings.TrimSuffix(path.Base(path.Dir(link)), path.Ext(path.Dir(link)))
			if t.Files.Exists(link) && !isMasked(t, name) && !isMasked(t, wantedBy) {
				source := swapSource{Origin: pos.Origin{File: link}, Name: name, Unit: name, Optional: true}
				sources = append(sources, source)
			}
		}
	}
	return sources
}

// turnsSwapOffAtBoot looks for the usual places in which administrators run swapoff.
func turnsSwapOffAtBoot(t *target.Target) bool {
	files := t.Glob(unit.AdminDir+"/*.wants/*.service", "/etc/rc.local", "/etc/local.d/*.start", "/etc/crontab")
	for _, line := range settingLines(t, files...) {
		if strings.Contains(line.Text, "swapoff") && !strings.HasPrefix(line.Text, "ExecStop") {
			return true
		}
	}
	return anyContains(kernelCommandLines(t), "systemd.swap=0")
}
