package powershell

import (
	"slices"
	"strings"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/finding"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/script"
)

var (
	// reporters are programs that change nothing.
	reporters = strings.Fields("getmac netstat nslookup ping systeminfo tasklist timeout where whoami")
	// bystanders change only what has no part in kubelet's start. kubeadm restarts kubelet, so its state has none.
	bystanders = strings.Fields(`attrib crictl ctr docker icacls ipconfig kubectl net netsh powercfg route takeown tzutil
		w32tm wevtutil restart-service start-service stop-service stop-process unblock-file set-acl set-timezone
		set-executionpolicy start-transcript stop-transcript import-certificate`)
	// bystanderNouns are those of the cmdlets of which the same is true, or their beginnings.
	bystanderNouns = strings.Fields(`mppreference netadapter netfirewall netip netnat netoffload netroute nettcp dnsclient
		hns localuser localgroup windowsfeature windowsoptionalfeature`)
)

// tool runs a program or cmdlet of which we know what it changes, and reports whether it is one.
func (r *reader) tool(name, written string, argv []string) bool {
	verb, noun, _ := strings.Cut(name, "-")
	if len(argv) > 1 && slices.Contains([]string{"net", "nssm", "sc"}, name) {
		r.touch().Control(strings.ToLower(argv[0]), strings.ToLower(argv[1]))
	}
	switch {
	case name == "hostname" && len(argv) == 0:
		r.emit(r.unknown("$(hostname)", oneWord))
		return true
	case name == "findstr":
		r.emit(r.readUnknownFile("what findstr prints"))
		return true
	case slices.Contains(reporters, name), name == "ipconfig" && (len(argv) == 0 || strings.EqualFold(argv[0], "/all")):
		r.emit(r.unknown("$("+name+")", someText))
		return true
	case noun == "service" && slices.Contains(bystanders, name):
		for _, service := range argv {
			r.touch().Control(verb, strings.ToLower(service))
		}
	case slices.Contains(bystanders, name):
	case slices.ContainsFunc(bystanderNouns, func(start string) bool { return strings.HasPrefix(noun, start) }):
	case name == "curl" || name == "invoke-webrequest" || name == "invoke-restmethod" || name == "az":
		r.download(name, argv)
	case name == "tar" || name == "expand-archive":
		r.unpack(name, argv)
	case name == "msiexec":
		r.touch().MaySupply(finding.AnyFile)
		r.cannotEvaluate("what msiexec installs")
	case name == "setx" && len(argv) > 0:
		r.setMachineVariable(argv[0])
	case name == "reg" || noun == "itemproperty":
		r.editRegistry(argv)
	case name == "sc" || name == "set-service" || name == "new-service":
		r.configureService(name, argv)
	case name == "nssm":
		r.nssm(written, argv)
	default:
		return false
	}
	r.changes("runs %s", r.machine.Program)
	r.emit(r.unknown("$("+name+")", anything))
	return true
}

// valueOf returns the argument after the first of the options, whose case does not count unless it is one letter.
func valueOf(argv []string, options ...string) (string, bool) {
	for i, arg := range argv[:max(0, len(argv)-1)] {
		if len(arg) > len("-o") {
			arg = strings.ToLower(arg)
		}
		if slices.Contains(options, arg) {
			return argv[i+1], true
		}
	}
	return "", false
}

func (r *reader) download(name string, argv []string) {
	options := map[string][]string{"az": {"-f", "--file"}, "curl": {"--output"}}[name]
	for _, arg := range argv {
		// Short options run together, as in -sLo.
		isShort := name == "curl" && strings.HasPrefix(arg, "-") && !strings.HasPrefix(arg, "--")
		if isShort && strings.HasSuffix(arg, "o") {
			options = append(options, "-o", strings.ToLower(arg))
		}
		if isShort && strings.Contains(arg, "O") || arg == "--remote-name" {
			r.touch().Put(r.change(script.Computed), script.Computed)
		}
	}
	if file, isSaved := valueOf(argv, append(options, "-outfile")...); isSaved {
		r.write(file, script.Computed, false)
	} else if slices.ContainsFunc(argv, isOpen) {
		r.touch().MaySupply(finding.AnyFile)
	}
}

func (r *reader) unpack(name string, argv []string) {
	folder, isGiven := valueOf(argv, "-C", "--directory", "-destinationpath", "-destination")
	operands := slices.DeleteFunc(slices.Clone(argv), plainParameter().MatchString)
	switch {
	case isGiven:
	case name == "expand-archive" && len(operands) > 1:
		folder = operands[1]
	default:
		folder = "."
	}
	// An archive replaces the files that it holds, but nothing shows that it addresses any one of them.
	r.touch().MayFill(r.change(folder))
	r.cannotEvaluate("what an archive holds")
}

// setMachineVariable notes a change to the environment of services, which a command line may refer to.
func (r *reader) setMachineVariable(name string) {
	r.changes("sets a variable of the machine")
	if !isExact(name) || strings.Contains(strings.ToLower(name), "kube") {
		r.touch().MayChange(finding.KubeletService)
	}
}
