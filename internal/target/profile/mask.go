package profile

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/lazy"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/secret"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/text"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target/winsys"
)

// mask takes the secrets out of a profile. A secret need have neither the name nor the shape of one, so once those
// that do are hidden, every word is withheld unless a check can need it. Every line stays where it was, because
// findings name lines.
func mask(p *Profile, kubelet Kubelet) {
	kubelet.Arguments = Arguments(kubelet.Arguments)
	public := vocabulary{}
	public.add(kubelet.Arguments...)
	public.add(slices.Collect(maps.Keys(p.Files))...)
	p.rewriteTexts(func(name, content string) string { return withoutCredentials(name, content, public) })

	needed := commonWords()
	maps.Copy(needed, public)
	needed.add(kubelet.Shown...)
	needed.add(slices.Collect(maps.Keys(p.Settings))...)
	p.rewriteTexts(func(name, content string) string {
		needed.learn(name, content, kubelet)
		needed.addSpellings(content, public)
		return content
	})
	p.rewriteTexts(func(_, content string) string { return needed.mask(content) })

	for _, file := range p.Files {
		for question, answer := range file.Answers {
			file.Answers[question] = secret.HideInFile(answer)
		}
	}
}

// These stand for a file's name where a text comes from Windows' settings.
const (
	// serviceVariable is an item such as NAME=value in a list of the registry.
	serviceVariable = "a service's variable"
	// serviceName is an item of any other list, or the account that a service runs as.
	serviceName  = "a service's or an account's name"
	registryText = "text in the registry"
)

// rewriteTexts replaces each text of the profile. It leaves out the registry's other data, which no check reads.
func (p *Profile) rewriteTexts(rewrite func(name, content string) string) {
	for name, file := range p.Files {
		content, _ := file.content()
		if text.IsUTF16(content) {
			// The encoding stays, because a finding may be about that.
			wide := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM)
			decoded, _ := wide.NewDecoder().String(string(content))
			encoded, _ := wide.NewEncoder().String(rewrite(name, decoded))
			file.setContent([]byte(encoded))
		} else if len(content) > 0 {
			file.setContent([]byte(rewrite(name, string(content))))
		}
	}
	for name, setting := range p.Settings {
		if setting.Service != nil {
			setting.Service = new(*setting.Service)
			setting.Service.BinPath = rewrite(registryText, setting.Service.BinPath)
		}
		for valueName, value := range setting.Values {
			kept := winsys.Value{Type: value.Type, Text: rewrite(kindOfValue(valueName, ""), value.Text)}
			for _, item := range value.List {
				kept.List = append(kept.List, rewrite(kindOfValue(valueName, item), item))
			}
			// The numbers of other keys are such things as the day on which Windows was installed.
			if strings.HasPrefix(name, strings.ToLower(keySetting+winsys.ServicesKey)) {
				kept.Number = value.Number
			}
			setting.Values[valueName] = kept
		}
	}
}

func kindOfValue(name, item string) string {
	switch {
	case slices.Contains([]string{"dependonservice", "objectname"}, strings.ToLower(name)):
		return serviceName
	case item != "":
		return serviceVariable
	}
	return registryText
}

var (
	// account has the name and the numbers of a line of passwd or group, between which lies the password.
	account = lazy.Regexp(`(?m)^([^:\n]*):[^:\n]*:(\d*(?::\d+)?).*$`)
	comment = lazy.Regexp(`(?m)^([ \t]*[#;])[^!>\r\n][^\r\n]*[^\r\n\\]`)
	// trailingComment has no quote or backslash after its sign, which may otherwise be part of a value.
	trailingComment = lazy.Regexp(`(?m)^(.*[ \t]#) [^"'\\\r\n]+(\r?)$`)
	// readComment matches our own marks, and a setting of kubelet's that a comment has spoilt. Checks read both.
	readComment = lazy.Regexp(`(?i)kubeletsvc|kubelet_|[/\\]kubelet\b`)
	// mountPassword matches the short forms that a password has among the options of a mount.
	mountPassword = lazy.Regexp(`(\bpass(?:word)?2?=|\buser(?:name)?=[^\s,%"']+%)[^\s,"']+`)
	// randomWord matches bootstrap tokens and long words that may be keys. It first matches the flags of kubelet's
	// that may hold a commit or a machine's ID, which every report shows.
	randomWord = lazy.Regexp(`--(?:node.labels|register.with.taints|provider.id|hostname.override)=\S*|` +
		`\b[a-z0-9]{6}\.[a-z0-9]{16}\b|(?:sha256:)?[A-Za-z0-9+]{20,}`)
)

// withoutCredentials drops comments, and hides what is known for a secret by its name, its shape or its place.
func withoutCredentials(name, content string, public vocabulary) string {
	switch {
	case isPEM(content):
		return pemHeadings(content)
	case name == "/etc/kubeletsvc/kubelet.env" || name == serviceVariable:
		return withoutEnvironment(content, public)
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
	content = secret.HideInFile(withoutSections(content))
	content = mountPassword().ReplaceAllString(content, "${1}"+Withheld)
	return randomWord().ReplaceAllStringFunc(content, func(word string) string {
		if !strings.HasPrefix(word, "--") && looksRandom(word) {
			return Withheld
		}
		return word
	})
}

var variableName = lazy.Regexp(`(?m)^\w+=|%\w+%`)

// withoutEnvironment masks the values of the option environment, which are promised to stay out of every report.
// So no word is kept for its shape, but only one that the profile or a report shows anyway.
func withoutEnvironment(content string, public vocabulary) string {
	needed := maps.Clone(public)
	needed.addMatches(variableName, content)
	return needed.mask(content)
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
