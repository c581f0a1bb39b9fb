package profile

import "github.com/kubeletsvc/packer-plugin-kubelet/internal/base/lazy"

// A neededPart is something that a check can need of a script, a command line or a file of variables.
type neededPart struct {
	// within matches the stretches of the text to look in. Without it, that is all of the text.
	within lazy.Pattern
	// words matches what is kept: the groups of each match, or the whole match if no group is part of it.
	words lazy.Pattern
}

func anywhere(words string) neededPart { return neededPart{words: lazy.Regexp(words)} }

func inside(stretch, words string) neededPart {
	return neededPart{lazy.Regexp(stretch), lazy.Regexp(words)}
}

var (
	singleQuoted = lazy.Regexp(`'[^'\n]*'`)
	// unlikelyName matches the end of 'pa!$w0rd'. Between such quotes only the likes of sh -c 'echo $HOME' have a name.
	unlikelyName = lazy.Regexp(`\$\w*(?:[a-z]|\w\d|\d\w)\w*`)
)

func (v vocabulary) addNeededParts(content string) {
	content = singleQuoted().ReplaceAllStringFunc(content, func(literal string) string {
		return unlikelyName().ReplaceAllLiteralString(literal, "$v")
	})
	for _, part := range neededParts {
		stretches := []string{content}
		if part.within != nil {
			stretches = part.within().FindAllString(content, -1)
		}
		for _, stretch := range stretches {
			v.addMatches(part.words, stretch)
		}
	}
}

const (
	quoted = `(?:"[^"\n]*"|'[^'\n]*'|[^\s)]+)`
	// runtimesScript is the whole of a script that names containerd's configuration.
	runtimesScript = `(?s)^.*containerd/\S*\.toml.*`
)

var neededParts = []neededPart{
	// The names of variables, functions, options and here-documents.
	anywhere(`(?:^|[^\w$])(?:\$[A-Z_]+)*\$(?i:env:|global:|script:)?\w+(?:\.[A-Za-z]+)*|\$\{[#!]?[\w:]+|%\w+%`),
	anywhere(`(?m)(?:^|[\s;"'(#\x{FEFF}]|Environment=)([A-Z_][A-Z0-9_]*)\+?=(?:[^=]|$)`),
	anywhere(`(?m)^[ \t\x{FEFF}]*(?:export |local )?([A-Za-z_][A-Za-z_.-]*\d?)[ \t]*=[ \t]*[^=\s]`),
	anywhere(`([\w-]+) ?\(\)|(?i:function) +([\w-]+)|[^<]<<-? ?["'\\]?([\w-]+)`),
	anywhere(`(?:^|[\s"'=(])(--[a-z][a-z0-9_-]*|-[A-Za-z]{1,5}\b|-[A-Za-z]\d{1,3}\b|-(?:[A-Z][a-z]+)+\b)`),
	// PowerShell's cmdlets, types and members, and a unit's sections.
	anywhere(`(?i)\b(?:add|copy|expand|foreach|get|import|invoke|join|move|new|out|remove|restart|select|set|` +
		`split|start|stop|test|where|write)-[a-z]+\b`),
	anywhere(`\[(?:[A-Z][A-Za-z.-]+|:[a-z]+:)\]|(?:::|\)\.)[A-Za-z]+\b`),
	// Paths, the names of files, modes, times and sums.
	anywhere(`(?m)(?:^|[\s"'=(<>@+!:-]|unix://)((?:/[a-z][\w.-]*|\.\.?|\$\{?[\w:]+\}?)[/\\][^\s"';|&]*)`),
	anywhere(`(?:\b(?:[A-Za-z]:|HKLM:?)|%\w+%)[/\\][^/\s"';][^\s"';]*`),
	anywhere(`[\w.-]+\.(?:sh|ps1|exe|conf|env|json|toml|ya?ml|log|sock|service|socket|mount|slice|target)\b`),
	anywhere(`(?:\b(?:chmod|umask|sleep|timeout|ulimit -\w)|-m) +\d+[smh]?\b|\$\(\(.*\)\)`),
	// What a script compares with or searches for, which decides what it does next.
	anywhere(`(?:\[|\btest) [^\]\n;]*\s(?:==?|!=|=~|-eq|-ne|-[gl][et])\s[^\]\n;]*|\$\{\w+[#%/][^}\n]*\}`),
	anywhere(`(?i)(?:\s-(?:eq|ne|(?:not)?(?:like|match|contains)|replace|split) +|` +
		`\.(?:replace|split|trim\w*|\w+swith|contains)\()` + quoted),
	inside(`(?s)\bcase\b.*\besac\b`, `(?:\bin|;[;&])\s*(?:#.*\s*)*\(?([^\s()$]+(?: \| [^\s()$]+)*)\)`),
	inside(`(?is)\bswitch\b.*`, `(?m)^[ \t]*('[^'\n]*'|"[^"\n]*") *\{`),
	anywhere(`\b(?:grep|Select-String|findstr)\b[^|;&>)\n]*|["' ;]s?/((?:\\.|[^/\n"'])+)/|["' ;]s\|([^|\n]+)\|`),
	anywhere(`["' ;]s#\w+`),
	// What goes to kubelet, the kernel and OpenRC, and the marks on our own files.
	anywhere(`KUBELET_\w*ARGS=["']?((?:[ \t]*(?:--|\$\{?\w)[^\s;]*)+)`),
	anywhere(`\b(?:fs|kernel|net|vm)\.[\w.]+ ?= ?\d+|systemd\.unified_cgroup_hierarchy(?:=\w+)?`),
	anywhere(`(?m)^[ \t]*(?:(?:need|use|want|after|before|provide) [\w .-]+$|` +
		`(?:command_user|rc_(?:need|use|want|after|before|ulimit)|respawn_\w+|retry)=.*|#.*kubeletsvc.*)`),
	// Of what goes into containerd's configuration: headings, keys, numbers, and the strings that a check reads.
	inside(runtimesScript, `\[(?:plugins|proxy_plugins|grpc|metrics|debug|host)\b[^\]\n]*\]|(\w+) += +(-?\d+\b)?`),
	inside(runtimesScript, `(?:^|[^\w$])`+readTOMLKeyPattern+` += +(?:\\?"[^"\n]*"|'[^'\n]*'|\[[^\]\n]*\])`),
	// What goes into kubelet's: a field with a number, one on a command's line, and the lines of a whole document.
	inside(`(?s)^.*KubeletConfiguration.*`, `\b[a-z]+[A-Z]\w*"?: "?\d+[A-Za-z]{0,2}\b`),
	inside(`(?m)^.*kubelet/\S*\.yaml.*`, `\b[a-z]\w*: "?[^"'/|;&>\n]*`),
	anywhere(`(?:apiVersion: kubelet\.|kind: Kubelet).*(?:\n[ \t]*(?:[\w."/-]+:(?:[ \r].*)?|- .*|#.*|\r)?(?m:$))*`),
}
