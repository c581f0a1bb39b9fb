package profile

import (
	"slices"
	"strconv"
	"strings"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/lazy"
)

// commonWords returns the words that mean something to a shell, to PowerShell or to a tool whose effect we work out.
func commonWords() vocabulary {
	v := vocabulary{}
	v.add(keywords, Withheld)
	for number := range 256 {
		v.add(strconv.Itoa(number), "hidden"+strconv.Itoa(number))
	}
	return v
}

const keywords = `a b c d e f g h i j k l m n o p q r s t u v w x y z true false yes no on off none null nul hidden
	if then elif elseif else fi case esac switch for foreach while until in do done function break continue return exit
	try catch finally throw param begin process end goto call rem setlocal endlocal errorlevel exist defined not
	alias cd chdir command declare echo eval exec export getopts let local mapfile popd printf pushd pwd read readarray
	readonly set shift shopt source test time trap type typeset ulimit umask unset wait
	allexport errexit noglob nounset pipefail xtrace err hup int term
	sh ash bash busybox dash env python python3 perl cmd powershell pwsh com exe bat vbs
	chroot flock ionice nice nohup nsenter setsid stdbuf sudo taskset timeout xargs run-parts kube-log-runner hyperkube
	awk gawk basename cat cmp cut date dirname envsubst find grep head hostname hostnamectl id ip jq logger nproc seq
	sed sleep sort sync tail tee tr uname wc which
	chgrp chmod chown cp dd install ln ls mkdir mktemp mv rm rmdir tar touch truncate unlink unzip curl wget http https
	mount umount bind rbind remount rw ro defaults auto noauto automount nofail noexec user users tmpfs ext4 xfs
	sw swap swapoff swapon mkswap
	modprobe overlay br_netfilter sysctl addgroup adduser groupadd useradd gpg openssl ssh-keygen
	apk apt-get apt-mark dnf dpkg rpm snap tdnf yum zypper add del remove purge update upgrade hold
	systemctl service daemon-reload enable reenable disable mask unmask preset revert edit link start stop restart
	reload try-restart status is-active is-enabled set-environment unset-environment import-environment
	rc-service rc-update openrc-run start-stop-daemon supervise-daemon checkpath depend start_pre start_post default
	ebegin eend eerror einfo ewarn yesno
	kubelet kubeadm kubectl kubeletsvc launch init join reset config containerd crio crictl ctr docker nssm external
	systemd cgroupfs unix npipe pipe sc reg setx copy move md rd dir erase iex iwr string bool void object array
	ascii utf8 unicode bypass unrestricted remotesigned allsigned restricted undefined silentlycontinue ignore suicide
	service_auto_start service_delayed_auto_start service_demand_start service_disabled delayed running stopped
	net netsh icacls attrib takeown ipconfig route powercfg w32tm tzutil wevtutil findstr where whoami ping nslookup
	tasklist systeminfo netstat getmac az msiexec failure failureflag description displayname get dump rotate qc queryex
	appthrottle apprestartdelay approtatefiles approtateonline approtateseconds approtatebytes
	automatic manual demand disabled binpath application appparameters appdirectory directory file leaf container
	machine program files session manager create delete query print print0 free maxdepth
	apiversion kind kubeletconfiguration k8s io v1beta1 cpu memory ki mi gi`

// settingsFile matches the files whose every value a check may read, and that have fixed places for credentials.
var settingsFile = lazy.Regexp(`(?i)^/etc/(?:fstab|group|hosts|hostname|nsswitch\.conf|passwd)$|` +
	`/(?:os|extension)-release|resolv\.conf$|/sysctl\.(?:conf$|d/)|^/etc/crio/|containerd[/\\].*\.toml$|` +
	`[/\\]kubeletsvc(?:\.json$|[/\\].*\.json$)|` +
	`[/\\]kubelet[/\\].*\.yaml$|_manager_state$|/zram-generator\.conf|^/(?:proc|sys)/`)

// isSettings also knows kubelet's files by their content, or because its command line names them or their folder.
func isSettings(name, content string, kubelet Kubelet) bool {
	namesIt := func(arg string) bool {
		_, value, _ := strings.Cut(arg, "=")
		return value == name || strings.HasPrefix(arg, "--config-dir=") && strings.HasPrefix(name, value)
	}
	return name == serviceName || settingsFile().MatchString(name) || slices.ContainsFunc(kubelet.Arguments, namesIt) ||
		!isScript(name, content) && (isPEM(content) || isKubelets(name, content) || kubeconfig().MatchString(content))
}

var (
	remoteSource  = lazy.Regexp(`@|//`)
	tomlSetting   = lazy.Regexp(`[\w-]+["']?[ \t]*=[ \t]*(?:` + tomlString + `|\[(?:` + tomlString + `|[^\]])*\])`)
	anyTOMLString = lazy.Regexp(tomlString)
	// readTOMLKey matches the keys that say where a runtime's parts are and how it runs containers.
	readTOMLKey = lazy.Regexp(`^` + readTOMLKeyPattern + `$`)
)

const readTOMLKeyPattern = `(?i:\w*(?:imports|plugins|address|listen|runtime|snapshotter|sandbox|cgroup)\w*|` +
	`root|state|version|binaryname|\w*(?:dirs?|path))`

const tomlString = `"""(?s:.*?)"""|'''(?s:.*?)'''|"(?:[^"\\\n]|\\.)*"|'[^'\n]*'`

// ReadPart leaves out those places of a file of settings in which any text may stand, and which no check reads.
func ReadPart(name, content string) string {
	switch {
	case name == "/etc/fstab":
		lines := strings.Split(content, "\n")
		for i, line := range lines {
			fields := strings.Fields(line)
			// A mount's options may hold a login, as in user=me%password, and so may a remote source.
			fields = slices.DeleteFunc(fields[:min(3, len(fields))], remoteSource().MatchString)
			lines[i] = strings.Join(fields, " ")
		}
		return strings.Join(lines, "\n")
	case strings.HasSuffix(name, ".toml") || strings.HasPrefix(name, "/etc/crio/"):
		return tomlSetting().ReplaceAllStringFunc(content, func(setting string) string {
			key, value, _ := strings.Cut(setting, "=")
			if readTOMLKey().MatchString(strings.Trim(key, "\"' \t")) {
				return setting
			}
			return key + "=" + anyTOMLString().ReplaceAllString(value, " ")
		})
	}
	return content
}

var (
	kubeconfig = lazy.Regexp(`(?m)(?:^|")(?:clusters|users)"?:`)
	longFlag   = lazy.Regexp(`--([a-z][\w-]*)(?:[= ]([^\s;|&-][^\s;|&]*))?`)

	unitSection = lazy.Regexp(`(?m)^\s*\[(?:Unit|Service|Install|Mount|Socket|Swap|Manager)\]`)
	unitSetting = lazy.Regexp(`(?m)^[ \t]*([A-Z]+[a-z]\w*)[ \t]*=(?:\\\r?\n|.)*`)
	// freeSetting matches the settings of a unit that take commands or data. The others take only systemd's words.
	freeSetting = lazy.Regexp(`^Exec|Env|Credential|Input|Description|Documentation|Options`)
)

// learn adds the words of a text that a check can need.
func (v vocabulary) learn(name, content string, kubelet Kubelet) {
	if isSettings(name, content, kubelet) {
		v.add(ReadPart(name, content))
		return
	}
	v.addNeededParts(content)
	for _, flag := range longFlag().FindAllStringSubmatch(content, -1) {
		if kubelet.HasFlag(flag[1]) {
			v.add(flag[2])
		}
	}
	if start := unitSection().FindStringIndex(content); start != nil {
		for _, setting := range unitSetting().FindAllStringSubmatch(content[start[0]:], -1) {
			v.add(setting[1])
			if !freeSetting().MatchString(setting[1]) {
				v.add(setting[0])
			}
		}
	}
}
