package profile

import (
	"bytes"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/lazy"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/secret"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/text"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target/winsys"
)

// Withheld stands for a value that no check needed when the profile was made, and that might be a secret.
// It is one plain word, so the file still parses. If it reaches kubelet's command line, the value was needed after all.
const Withheld = "NotCollected"

// masker takes secrets out of a profile. Package secret knows credentials by their names and shapes. Since a secret
// need have neither, masker also drops what no check reads: comments, unused variables and other people's fields.
// Every line stays where it was, because findings name lines.
type masker struct {
	// used has the variables that some text of the profile refers to, in lower case.
	used map[string]bool
}

var variableUse = lazy.Regexp(`\$\{?(?i:env:)?(\w+)|%(\w+)%`)

func mask(p *Profile) {
	m := masker{used: map[string]bool{}}
	m.noteUses(oneLine(p.Settings))
	for _, file := range p.Files {
		content, _ := file.content()
		m.noteUses(string(bytes.ReplaceAll(content, []byte{0}, nil)))
	}
	for name, file := range p.Files {
		if content, _ := file.content(); len(content) > 0 {
			file.setContent(m.file(name, content))
		}
		for question, answer := range file.Answers {
			file.Answers[question] = secret.HideInFile(answer)
		}
	}
	for name, setting := range p.Settings {
		m.setting(name, setting)
	}
}

func (m masker) noteUses(content string) {
	for _, match := range variableUse().FindAllStringSubmatch(content, -1) {
		m.used[strings.ToLower(match[1]+match[2])] = true
	}
}

// file keeps the encoding, because a finding may be about that.
func (m masker) file(name string, content []byte) []byte {
	if !text.IsUTF16(content) {
		return []byte(m.text(name, string(content)))
	}
	decoded, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewDecoder().Bytes(content)
	encoded, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(m.text(name, string(decoded)))
	return []byte(encoded)
}

var (
	// account has the name and the numbers of a line of passwd or group, between which lies the password.
	account = lazy.Regexp(`(?m)^([^:\n]*):[^:\n]*:(\d*(?::\d+)?).*$`)
	comment = lazy.Regexp(`(?m)^([ \t]*[#;])[^!>\r\n][^\r\n]*[^\r\n\\]`)
	// trailingComment has no quote or backslash after its sign, which may otherwise be part of a value.
	trailingComment = lazy.Regexp(`(?m)^(.*[ \t]#) [^"'\\\r\n]+(\r?)$`)
	// readComment matches our own marks, and a setting of kubelet's that a comment has spoilt. Checks read both.
	readComment = lazy.Regexp(`(?i)kubeletsvc|kubelet_|[/\\]kubelet\b`)
	// login matches the ways in which a script hands a password to a program without naming it.
	login = lazy.Regexp(`((?:(?:\s(?:-[uU] ?|--(?:user|proxy-user|creds)[ =])["']?|\biscsi:)[^\s:"']+:)|` +
		`(?i:(?:\b(?:pass|pw)|(?:activation|app|auth|encryption)[_-]?key)=["']?)|` +
		`(?i:(?:\blogin \S+ password|secret_access_key|authorization: token|--password-stdin *<<<) *["' ])|` +
		`(?:\blogin\b.*\s-p[ =]["']?)|(?:\b(?:sshpass|mysql\w*\b.*) -p ?["']?)|` +
		`(?i:ConvertTo-SecureString (?:-String )?["'])|(?:\$[156]\$[\w./]+\$))[^\s"'$]+`)
	pipedLogin = lazy.Regexp(`(\b(?:echo|printf) )[^|$\n]+(\|.*(?:--password-stdin|chpasswd|sudo -S))`)
	// randomWord matches bootstrap tokens and long words that may be keys. It first matches the flags of kubelet's
	// that may hold a commit or a machine's ID, which every report shows.
	randomWord = lazy.Regexp(`--(?:node.labels|register.with.taints|provider.id|hostname.override)=\S*|` +
		`\b[a-z0-9]{6}\.[a-z0-9]{16}\b|(?:sha256:)?[A-Za-z0-9+]{20,}`)
)

func (m masker) text(name, content string) string {
	switch {
	case isPEM(content):
		return pemHeadings(content)
	case name == "/etc/passwd":
		return account().ReplaceAllString(content, "$1:x:$2:::")
	case name == "/etc/group":
		return account().ReplaceAllString(content, "$1:x:$2:")
	}
	for _, pattern := range []*regexp.Regexp{comment(), trailingComment()} {
		content = pattern.ReplaceAllStringFunc(content, func(line string) string {
			if readComment().MatchString(line) {
				return line
			}
			return pattern.ReplaceAllString(line, "$1$2")
		})
	}
	content = m.variablesOfFile(name, content)
	return hideCredentials(withoutSections(content))
}

func hideCredentials(content string) string {
	content = secret.HideInFile(content)
	content = login().ReplaceAllString(content, "${1}"+Withheld)
	content = pipedLogin().ReplaceAllString(content, "${1}"+Withheld+" $2")
	return randomWord().ReplaceAllStringFunc(content, func(word string) string {
		if !strings.HasPrefix(word, "--") && looksRandom(word) {
			return Withheld
		}
		return word
	})
}

// looksRandom tells a key from a long name such as KubeletCgroupDriverFromCRI, and from an image's digest.
func looksRandom(word string) bool {
	digits := 0
	for _, char := range word {
		if '0' <= char && char <= '9' {
			digits++
		}
	}
	isMixed := digits >= 2 && digits < len(word)
	return isMixed && !strings.HasPrefix(word, "sha256:") && !capitalisedWords().MatchString(word)
}

var capitalisedWords = lazy.Regexp(`^[a-z]*(?:[A-Z]{1,4}[a-z]{2,}\d{0,3}|V\d)+[A-Z]*\d*$`)

// Arguments masks a command line that was observed.
func Arguments(args []string) []string {
	hiddenWhole := secret.Among(args)
	masked := slices.Clone(args)
	for i, arg := range args {
		masked[i] = secret.HideInFile(arg)
		if slices.Contains(hiddenWhole, arg) {
			masked[i] = "hidden"
		}
	}
	return masked
}

var pemHeading = lazy.Regexp(`-----BEGIN [A-Z0-9 ]+-----`)

// isPEM reports whether a file is a key or a certificate, and not a script or a configuration that holds one.
func isPEM(content string) bool {
	return strings.HasPrefix(strings.TrimSpace(content), "-----BEGIN ") ||
		strings.HasSuffix(strings.TrimSpace(content), "-----") && pemHeading().MatchString(content) &&
			!strings.HasPrefix(content, "#!")
}

func pemHeadings(content string) string {
	headings := pemHeading().FindAllString(content, -1)
	slices.Sort(headings)
	return strings.Join(slices.Compact(headings), "\n") + "\n"
}

func (m masker) setting(name string, setting *Setting) {
	if setting.Service != nil {
		setting.Service.BinPath = hideCredentials(setting.Service.BinPath)
	}
	isOfService := strings.HasPrefix(name, strings.ToLower(keySetting+winsys.ServicesKey))
	for valueName, value := range setting.Values {
		value.List = slices.Clone(value.List)
		for i, item := range value.List {
			value.List[i] = hideCredentials(m.variables(item, anyAssignment(), nothing))
		}
		value.Text = hideCredentials(value.Text)
		// The other keys hold the machine's variables, beside such things as its product key and its owner's name.
		isFolder := windowsPath().MatchString(value.Text)
		if !isOfService && !isFolder && !strings.EqualFold(valueName, "PathExt") {
			value = m.machineValue(valueName, value)
		}
		setting.Values[valueName] = value
	}
}

var windowsPath = lazy.Regexp(`^"?(?:[A-Za-z]:|%\w+%)(?:[\\/;]|$)`)

func (m masker) machineValue(name string, value Value) Value {
	masked := Value{Type: value.Type}
	if value.Text != "" {
		masked.Text = Withheld
	}
	if m.used[strings.ToLower(name)] {
		masked.Text = strings.TrimPrefix(secret.HideInFile(name+"="+value.Text), name+"=")
	}
	return masked
}
