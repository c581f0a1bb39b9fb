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
	readTOMLKey = lazy.Regexp(`(?i)imports|plugins|address|listen|runtime|snapshotter|sandbox|cgroup|` +
		`^(?:root|state|version)$|dirs?$|path$|^binaryname$`)
)

const tomlString = `"""(?s:.*?)"""|'''(?s:.*?)'''|"(?:[^"\\\n]|\\.)*"|'[^'\n]*'`

// readPart leaves out those places of a file of settings in which any text may stand, and which no check reads.
func readPart(name, content string) string {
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
		v.add(readPart(name, content))
		return
	}
	for _, pattern := range neededParts {
		v.addMatches(pattern, content)
	}
	for _, flag := range longFlag().FindAllStringSubmatch(content, -1) {
		if kubelet.HasFlag(flag[1]) {
			v.add(flag[2])
		}
	}
	if start := unitSection().FindStringIndex(content); start != nil {
		for _, setting := range unitSetting().FindAllStringSubmatch(content[start[0]:], -1) {
			if !freeSetting().MatchString(setting[1]) {
				v.add(setting[0])
			}
		}
	}
}

const quoted = `(?:"[^"\n]*"|'[^'\n]*'|[^\s)]+)`

// neededParts match what a check can need of a script, a command line or a file of variables.
var neededParts = []lazy.Pattern{
	// The names of variables, functions, options and here-documents.
	lazy.Regexp(`(?:^|[^\w$])(?:\$[A-Z_]+)*\$(?i:env:|global:|script:)?\w+(?:\.[A-Za-z]+)*|\$\{[#!]?[\w:]+|%\w+%`),
	lazy.Regexp(`(?m)(?:^|[\s;"'(#\x{FEFF}]|Environment=)([A-Z_][A-Z0-9_]*)\+?=`),
	lazy.Regexp(`(?m)^[ \t\x{FEFF}]*(?:export |local )?([A-Za-z_][A-Za-z_.-]*\d?)[ \t]*=(?:[^=]|$)`),
	lazy.Regexp(`([\w-]+) ?\(\)|(?i:function) +([\w-]+)|[^<]<<-? ?["'\\]?(\w+)`),
	lazy.Regexp(`(?:^|[\s"'=(])(--[a-z][a-z0-9_-]*|-[A-Za-z]{1,5}\b|-[A-Za-z]\d{1,3}\b|-(?:[A-Z][a-z]+)+\b)`),
	// PowerShell's cmdlets, types and members, and a unit's sections.
	lazy.Regexp(`(?i)\b(?:add|copy|expand|foreach|get|import|invoke|join|move|new|out|remove|restart|select|set|` +
		`split|start|stop|test|where|write)-[a-z]+\b`),
	lazy.Regexp(`\[(?:[A-Z][A-Za-z.-]+|:[a-z]+:)\]|(?:::|\)\.)[A-Za-z]+\b`),
	// Paths, the names of files, modes, times and sums.
	lazy.Regexp(`(?m)(?:^|[\s"'=(<>@+!:-]|unix://)((?:/[a-z][\w.-]*|\.\.?|\$\{?[\w:]+\}?)[/\\][^\s"';|&]*)`),
	lazy.Regexp(`(?:\b(?:[A-Za-z]:|HKLM:?)|%\w+%)[/\\][^/\s"';][^\s"';]*`),
	lazy.Regexp(`[\w.-]+\.(?:sh|ps1|exe|conf|env|json|toml|ya?ml|log|sock|service|socket|mount|slice|target)\b`),
	lazy.Regexp(`(?:\b(?:chmod|umask|sleep|timeout|ulimit -\w)|-m) +\d+[smh]?\b|\$\(\(.*\)\)`),
	// What a script compares with or searches for, which decides what it does next.
	lazy.Regexp(`(?:\[|\btest) [^\]\n;]*\s(?:==?|!=|=~|-eq|-ne|-[gl][et])\s[^\]\n;]*|\$\{\w+[#%/][^}\n]*\}`),
	lazy.Regexp(`(?i)(?:\s-(?:eq|ne|(?:not)?(?:like|match|contains)|replace|split) +|` +
		`\.(?:replace|split|trim\w*|\w+swith|contains)\()` + quoted),
	lazy.Regexp(`(?m)(?:^|\bin|;;)[ \t]*\(?([^\s()$]+(?: \| [^\s()$]+)*)\)|^[ \t]*('[^'\n]*'|"[^"\n]*") *\{`),
	lazy.Regexp(`\b(?:grep|Select-String|findstr)\b[^|;&>)\n]*|["' ;]s?/((?:\\.|[^/\n"'])+)/|["' ;]s\|([^|\n]+)\|`),
	// What goes to kubelet, the kernel and OpenRC, and the marks on our own files.
	lazy.Regexp(`KUBELET_\w*ARGS=["']?((?:[ \t]*(?:--|\$\{?\w)[^\s;]*)+)`),
	lazy.Regexp(`\b(?:fs|kernel|net|vm)\.[\w.]+ ?= ?\d+|systemd\.unified_cgroup_hierarchy(?:=\w+)?`),
	lazy.Regexp(`(?m)^[ \t]*(?:(?:need|use|want|after|before|provide) [\w .-]+$|` +
		`(?:command_user|rc_(?:need|use|want|after|before|ulimit)|respawn_\w+|retry)=.*|#.*kubeletsvc.*)`),
	// What a script writes into kubelet's or containerd's configuration.
	lazy.Regexp(`\b(?:sed|echo|printf)\b.*(?:containerd/\S*\.toml|kubelet/\S*\.yaml|/etc/fstab)`),
	lazy.Regexp(`(?:containerd/\S*\.toml.*<<|<<.*containerd/\S*\.toml|apiVersion: kubelet\.|kind: Kubelet)` +
		`(?s:.*?)\n[ \t]*\w+\r?\n`),
}
