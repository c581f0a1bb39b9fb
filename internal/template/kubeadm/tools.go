package kubeadm

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/lazy"
)

// harmlessPrograms change nothing that kubelet's start depends on, unless their output is redirected.
var harmlessPrograms = strings.Fields(`: true false exit return break continue shift set shopt unset export read wait
	umask ulimit type hash popd pwd sleep date echo printf expr cat tac grep egrep fgrep head tail cut tr wc uniq paste
	diff cmp base64 xxd od jq envsubst basename dirname readlink realpath ls stat file mktemp id whoami uname arch nproc
	which seq logger printenv md5sum sha1sum sha256sum sha512sum df du free ps pgrep uptime dmesg journalctl lsb_release
	lsblk blkid findmnt mountpoint lscpu lsmod lspci dmidecode udevadm modprobe rmmod depmod ldconfig sync
	hostname hostnamectl timedatectl localectl locale-gen chronyc ntpdate hwclock
	ip ifconfig route ethtool netplan networkctl nmcli resolvectl dhclient iptables ip6tables iptables-save
	iptables-restore nft ufw firewall-cmd ping nc ss netstat dig host nslookup getent
	mkswap fallocate mkfs mkfs.ext4 mkfs.xfs parted sgdisk partprobe wipefs growpart resize2fs xfs_growfs umount
	pvcreate vgcreate lvcreate iscsiadm multipath setenforce getenforce setsebool restorecon
	update-ca-certificates update-ca-trust useradd usermod groupadd chpasswd passwd chage ssh-keygen
	apt-mark apt-key apt-cache add-apt-repository dpkg-query kubectl kubelet ctr crictl containerd runc
	write-host write-output start-sleep rename-computer add-mppreference set-mppreference out-null get-content
	test-path new-netfirewallrule set-netfirewallprofile set-timezone get-service get-date ipconfig netsh w32tm rem`)

// runners run code that we do not read.
var runners = strings.Fields(`eval trap xargs find su runuser chroot nsenter flock systemd-run make zsh ksh busybox
	python python2 python3 perl ruby node ansible ansible-playbook ansible-pull puppet chef-client salt-call
	docker podman nerdctl systemd-sysext systemd-sysupdate iex invoke-expression invoke-command start-process`)

// unknownProgram stands for a name that is not shown. An unquoted password with a & or ; in it parses as a program.
const unknownProgram = "an unknown program"

var (
	scriptName  = lazy.Regexp(`(?i)\.(sh|bash|py|pl|rb|ps1|cmd|bat)$`)
	systemTool  = lazy.Regexp(`^((/usr)?/s?bin/)?[\w.+-]+$`)
	kubeletName = lazy.Regexp(`(?i)kubelet|kubeadm`)
	runtimeName = lazy.Regexp(`(?i)containerd|cri-?o|docker`)
	awkWrites   = lazy.Regexp(`inplace|system *\(|print.*>`)
)

// callOther judges a program for whose arguments we have no rules.
func (c *classifier) callOther(name string, words []string) {
	switch {
	case slices.Contains(harmlessPrograms, name):
		c.add(name, 0)
	case slices.Contains(runners, name):
		c.add(name, ChangesAnything)
	case !systemTool().MatchString(words[0]) || scriptName().MatchString(name) || c.isComputed(words[0]):
		c.runFile(words[0])
	default:
		c.judgeByArguments(unknownProgram, words)
	}
}

// judgeByArguments takes a tool to change what its words point at. Most tools have nothing to do with kubelet, and to
// assume otherwise would excuse every error.
func (c *classifier) judgeByArguments(program string, words []string) {
	c.add(program, Unrecognised|ChangesAnyFile)
	for _, word := range words {
		_, isOwn := c.predictor.templateFile(word)
		switch {
		case kubeletName().MatchString(word) || scriptName().MatchString(word):
			c.add(program, ChangesAnything)
		case runtimeName().MatchString(word):
			c.add(program, ChangesRuntime)
		case strings.Contains(word, "swap"):
			c.add(program, ChangesSwap)
		case isOwn || c.isPlainPath(word) && word != "/":
			c.write(program, word)
		}
	}
}

// valuesOf returns what is given to any of the options, as the next word or after an equals sign.
func valuesOf(args []string, options ...string) []string {
	var values []string
	for i, arg := range args {
		name, value, hasValue := strings.Cut(arg, "=")
		switch {
		case !slices.Contains(options, name):
		case hasValue:
			values = append(values, value)
		case i+1 < len(args):
			values = append(values, args[i+1])
		}
	}
	return values
}

var (
	installVerbs = strings.Fields("install reinstall localinstall downgrade upgrade update add in refresh")
	// bringsNamedFile matches the packages whose files a flag of kubelet may name.
	bringsNamedFile = lazy.Regexp(`credential|provider|resolv|certificates`)
)

// managePackages looks only at the packages that are named. A general upgrade keeps kubelet's minor version, because
// each has a repository of its own.
func (c *classifier) managePackages(program string, args, operands []string) {
	installs := slices.ContainsFunc(operands, func(word string) bool { return slices.Contains(installVerbs, word) })
	if program == "dpkg" || program == "rpm" {
		installs = hasOption(args, "iU", "--install") && !hasOption(args, "q", "--query")
	}
	for _, name := range operands {
		isUnnamed := name != "" && knownStart(path.Base(name)) == ""
		switch {
		case strings.Contains(name, "zram") || strings.Contains(name, "swap"):
			c.add(program, ChangesSwap)
		case !installs:
		case isUnnamed:
			c.add(program, ChangesAnything)
		case kubeletName().MatchString(name) || strings.HasPrefix(name, "kubernetes") && name != "kubernetes-cni":
			c.add(program, ChangesPrograms|ChangesService|ChangesFlags)
		case runtimeName().MatchString(name):
			c.add(program, ChangesRuntime)
		case bringsNamedFile().MatchString(name):
			c.add(program, ChangesAnyFile)
		}
	}
}

// otherArchive matches the usual archives that are unpacked beside kubelet and do not hold it.
var otherArchive = lazy.Regexp(
	`(^|/)(cri-)?(containerd|cri-?o|docker|crictl|nerdctl|cni-plugins|etcd|helm)[^/]*$`)

func (c *classifier) unpack(program string, args []string) {
	folders := valuesOf(args, "-C", "--directory", "-d")
	at := slices.IndexFunc(args, func(arg string) bool {
		return otherArchive().MatchString(arg) && !slices.Contains(folders, arg)
	})
	switch {
	case at >= 0 && runtimeName().MatchString(args[at]):
		c.add(program, ChangesRuntime)
	case at >= 0:
	case len(folders) > 0:
		c.write(program, folders...)
	default:
		c.write(program, ".")
	}
}

var (
	curlOutput = lazy.Regexp(`^(?:-[a-zA-Z#]*?o|--output$|--output=)(.*)`)
	wgetOutput = lazy.Regexp(`^(?:-[a-zA-Z]*?O|--output-document=?)(.*)`)
)

// outputsOf returns the files that an option names, which may end a group such as -fsSLo.
func outputsOf(args []string, option lazy.Pattern) []string {
	var files []string
	for i, arg := range args {
		match := option().FindStringSubmatch(arg)
		switch {
		case match == nil:
		case match[1] != "":
			files = append(files, match[1])
		case i+1 < len(args):
			files = append(files, args[i+1])
		}
	}
	return files
}

func (c *classifier) curl(args, operands []string) {
	folders := valuesOf(args, "--output-dir")
	c.write("curl", outputsOf(args, curlOutput)...)
	c.write("curl", folders...)
	if len(folders) == 0 && hasOption(args, "O", "--remote-name") {
		c.download("curl", "", operands)
	}
}

func (c *classifier) wget(args, operands []string) {
	files := outputsOf(args, wgetOutput)
	c.write("wget", files...)
	if len(files) == 0 {
		c.download("wget", cmp.Or(valuesOf(args, "-P", "--directory-prefix")...), operands)
	}
}

// download saves each URL under its own name.
func (c *classifier) download(program, folder string, operands []string) {
	for _, url := range operands {
		if strings.Contains(url, "://") || startsComputed(url) {
			c.write(program, cmp.Or(folder, ".")+"/"+path.Base(url))
		}
	}
}
