package script

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/lazy"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/finding"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target/tree"
)

// These programs change nothing that a join depends on, unless their output is redirected.
var (
	// A query may well fail, since that is one of its answers.
	queries = strings.Fields(`type hash pwd date printf expr cat tac grep egrep fgrep head tail cut tr wc uniq paste awk
		gawk diff cmp base64 xxd od jq basename dirname readlink realpath ls stat file id whoami uname arch nproc getconf
		which seq printenv md5sum sha1sum sha256sum sha512sum df du free ps pgrep pidof uptime dmesg journalctl
		lsb_release lsblk blkid findmnt mountpoint lscpu lsmod lspci dmidecode systemd-detect-virt cloud-init ip ifconfig
		route ethtool ping nc ss netstat dig host nslookup getent apt-cache dpkg-query kubectl kubelet
		helm ctr crictl containerd runc docker podman nerdctl`)
	// A chore is taken to succeed where && follows it.
	chores = strings.Fields(`logger udevadm modprobe rmmod depmod ldconfig sync hostname hostnamectl timedatectl
		localectl locale-gen chronyc ntpdate hwclock ifup netplan networkctl nmcli resolvectl dhclient iptables ip6tables
		iptables-save iptables-restore nft ufw firewall-cmd chown chgrp chcon rmdir mkswap fallocate mkfs mkfs.ext4
		mkfs.xfs parted sgdisk partprobe wipefs growpart resize2fs xfs_growfs pvcreate vgcreate lvcreate iscsiadm
		multipath setenforce getenforce setsebool restorecon update-ca-certificates update-ca-trust usermod chpasswd
		passwd chage apt-mark apt-key add-apt-repository ebegin eend einfo ewarn eerror`)
)

// systemTool models the programs that manage services, packages, accounts and the kernel.
func (p *process) systemTool(name string, args []string) (status Answer, isKnown bool) {
	options := parse(args, "-o -t")
	operands := options.operands
	switch name {
	case "systemctl":
		return p.systemctl(options), true
	case "service", "rc-service":
		if len(operands) > 1 {
			p.Control(operands[1], operands[0])
		}
		p.print(Computed + "\n")
		return Maybe, true
	case "rc-update":
		for _, service := range operands {
			p.MayChange(finding.Service(service))
		}
	case "apt", "apt-get", "dpkg", "yum", "dnf", "tdnf", "rpm", "zypper", "apk", "snap":
		p.managePackages(options)
	case "useradd", "adduser", "groupadd", "addgroup":
		p.MaySupply(finding.File("/etc/passwd"), finding.File("/etc/group"))
	case "kubeadm":
		if slices.Contains([]string{"reset", "init", "join"}, cmp.Or(operands...)) {
			p.MayChange(finding.File("/etc/kubernetes"), finding.File("/var/lib/etcd"))
		}
	case "mount", "umount":
		p.mount(args, operands)
	case "swapoff":
		p.when(either(AnswerOf(options.has("-a", "--all")), Maybe), func() Answer {
			p.Put(SwapsFile, "")
			return Yes
		})
		return Yes, true
	case "swapon":
		if options.has("-a", "--all") && p.Read(SwapsFile) == "" {
			// fstab has the last word again.
			p.Remove(SwapsFile)
		}
		if len(operands) > 0 && !options.has("-s", "--show") {
			p.Put(SwapsFile, "a device\n")
		}
	case "sysctl":
		for _, operand := range operands {
			if setting, value, assigns := strings.Cut(operand, "="); assigns {
				p.Put(SysctlFolder+strings.ReplaceAll(setting, ".", "/"), value+"\n")
			}
		}
	default:
		if !slices.Contains(queries, name) && !slices.Contains(chores, name) {
			return Maybe, false
		}
	}
	p.endedWithChore = !slices.Contains(queries, name) && !options.has("-q", "-l", "-s")
	p.print(Computed + "\n")
	return Maybe, true
}

// mount reports that the folder shows other files afterwards, unless it is mounted on itself.
func (p *process) mount(args, operands []string) {
	text := strings.Join(args, " ")
	isOnItself := len(operands) == 2 && operands[0] == operands[1] && strings.Contains(text, "bind")
	if len(operands) > 0 && !isOnItself && !strings.Contains(text, "remount") && !strings.Contains(text, "--make-") {
		p.edit(p.path(operands[len(operands)-1]), p.Files.Resolve, Computed, nil)
	}
}

var (
	installVerbs = strings.Fields("install reinstall localinstall downgrade add in")
	removeVerbs  = strings.Fields("remove purge erase del")
)

// managePackages looks only at the packages that are named. A general upgrade keeps kubelet's minor version, because
// each has a repository of its own.
func (p *process) managePackages(options options) {
	verb := cmp.Or(options.operands...)
	installs := slices.Contains(installVerbs, verb) || options.has("-i", "-U", "--install") && !options.has("-q")
	if installs {
		p.MaySupply(finding.AnyFile)
	}
	removes := slices.Contains(removeVerbs, verb) || options.has("-r", "-P", "-e", "--remove", "--purge", "--erase")
	for _, name := range options.operands {
		switch {
		case installs:
			p.bring(name)
		case removes:
			// To remove a runtime or a swap service may put a fault right, but kubelet's package brings nothing then.
			if !strings.HasPrefix(name, "kube") {
				p.bring(name)
			}
			p.lose(name, "removes the package of", "")
		}
	}
}

// bring reports what a package or an archive of this name replaces.
func (p *process) bring(name string) {
	p.regain(name)
	switch program := programIn(name); program {
	case "":
	case "zram", "swap":
		p.MayChange(finding.Swap)
	case "kubelet", "kubeadm", "kubernetes-node", "kubernetes-server":
		p.MayChange(finding.Program("kubelet"), finding.Program("kubeadm"), finding.KubeletService)
	case "cri-docker":
		p.MayChange(finding.Program("cri-dockerd"), finding.Service(program))
	default:
		p.MayChange(finding.Program(program), finding.Service(program))
	}
}

const ownUnits = "/etc/systemd/system"

var (
	unitFolders = []string{ownUnits, "/run/systemd/system", "/usr/local/lib/systemd/system", "/usr/lib/systemd/system",
		"/lib/systemd/system"}
	wantedBy    = lazy.Regexp(`(?m)^\s*(?:Wanted|Required)By\s*=(.*)`)
	unitCommand = lazy.Regexp(`(?m)^\s*Exec(?:Start\w*|Condition)\s*=\s*[-+!:]*((?:.*\\\n)*.*)`)
)

func (p *process) systemctl(options options) Answer {
	verb := cmp.Or(options.operands...)
	switch verb {
	case "daemon-reload":
	case "set-environment", "unset-environment", "import-environment":
		p.MayChange(finding.Service(""))
	case "enable", "reenable", "disable", "mask", "unmask", "edit", "revert", "link", "preset",
		"start", "restart", "reload-or-restart", "stop":
		for _, unit := range options.operands[1:] {
			if path.Ext(unit) == "" {
				unit += ".service"
			}
			p.changeUnit(verb, unit)
			switch {
			case strings.HasSuffix(verb, "start"), strings.HasSuffix(verb, "enable") && options.has("--now"):
				p.Control("start", unit)
				p.startUnit(unit)
			case verb == "stop", options.has("--now") && (verb == "disable" || verb == "mask"):
				p.Control("stop", unit)
			}
		}
	default:
		p.print(Computed + "\n")
		return Maybe
	}
	return Yes
}

func (p *process) changeUnit(verb, unit string) {
	own := path.Join(ownUnits, unit)
	info, _ := p.Files.Lstat(own)
	links, _ := p.Files.Glob(ownUnits + "/*/" + unit)
	switch {
	case strings.HasSuffix(verb, "start"), verb == "stop":
	case verb == "enable" && len(links) > 0, verb == "unmask" && info.Link != tree.Null:
	case strings.Contains(unit, "swap"):
		p.MayChange(finding.Swap)
	case p.Unsure || IsComputed(unit) || path.IsAbs(unit):
		p.MayChange(finding.Service(strings.TrimSuffix(path.Base(unit), ".service")))
	case verb == "enable" || verb == "reenable":
		p.enable(unit)
	case verb == "disable":
		p.each(links, p.Remove)
	case verb == "unmask":
		p.Remove(own)
	case verb == "mask":
		p.Link(tree.Null, own)
	default:
		p.MayChange(finding.Service(strings.TrimSuffix(unit, ".service")))
	}
}

func (p *process) enable(unit string) {
	for _, folder := range unitFolders {
		file := path.Join(folder, unit)
		if !p.Files.Exists(file) {
			continue
		}
		for _, match := range wantedBy().FindAllStringSubmatch(p.Read(file), -1) {
			for wanting := range strings.FieldsSeq(match[1]) {
				folder := path.Join(ownUnits, wanting+".wants")
				p.Mkdir(folder)
				p.Link(file, path.Join(folder, unit))
			}
		}
		return
	}
}

// startUnit follows the commands of an administrator's own unit. Those of packages leave kubelet alone, and kubeadm
// starts kubelet again in any case.
func (p *process) startUnit(unit string) {
	file := path.Join(ownUnits, unit)
	if unit == "kubelet.service" || !p.Files.Exists(file) {
		return
	}
	service := p.newProcess()
	service.script = cmp.Or(p.script, unit)
	service.depth = p.depth
	text := p.Read(file)
	if text == Computed {
		p.Unreadable()
	}
	for _, match := range unitCommand().FindAllStringSubmatch(text, -1) {
		service.fork().runText(strings.ReplaceAll(match[1], "$$", "$"), nil)
	}
}
