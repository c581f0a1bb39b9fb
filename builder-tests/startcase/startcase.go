// Package startcase makes seeded random command lines and configurations for kubelet. About half of them are valid.
// It knows what values look like, and nothing of the rules that judge them.
package startcase

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/kubelet/tables"
)

// Dir stands in the arguments for the folder that holds the files.
const Dir = "/CASE"

const header = "apiVersion: kubelet.config.k8s.io/v1beta1\nkind: KubeletConfiguration\n"

// Case is one start of kubelet.
type Case struct {
	Minor int
	Args  []string
	// Files maps names under Dir to their content.
	Files map[string]string
}

func (c Case) String() string {
	description := fmt.Sprintf("kubelet 1.%d %q\n", c.Minor, c.Args)
	for _, name := range slices.Sorted(maps.Keys(c.Files)) {
		description += fmt.Sprintf("# %s\n%s", name, strings.TrimPrefix(c.Files[name], header))
	}
	return description
}

// object is a mapping whose values are objects or YAML text.
type object map[string]any

type maker struct {
	*rand.Rand
	minor     int
	args      []string
	documents map[string]object
}

// New returns the case of a seed.
func New(seed uint64, minor int) Case {
	m := maker{Rand: rand.New(rand.NewPCG(seed, 10)), minor: minor, documents: map[string]object{}}
	if m.chance(90) {
		m.args = append(m.args, "--config="+Dir+"/config.yaml")
		m.documents["config.yaml"] = object{}
	}
	if m.chance(50) {
		m.args = append(m.args, "--config-dir="+Dir+"/conf.d")
		m.documents["conf.d/10.conf"] = object{}
		m.documents[pick(m.Rand, "conf.d/20.conf", "conf.d/sub/05.conf", "conf.d/20.yaml")] = object{}
	}
	for range 1 + m.IntN(4) {
		m.setField(pick(m.Rand, tables.Fields().In(minor)...))
	}
	for _, path := range strings.Fields(pick(m.Rand, relatedFields...)) {
		if field, ok := tables.Fields().Latest(path); ok && m.chance(60) {
			m.setField(field)
		}
	}
	for range m.IntN(3) {
		m.setGate()
	}
	for range m.IntN(3) {
		m.args = append(m.args, strings.Fields(m.choose(otherArguments))...)
	}
	made := Case{Minor: minor, Args: m.args, Files: map[string]string{}}
	for _, name := range slices.Sorted(maps.Keys(m.documents)) {
		made.Files[name] = strings.ReplaceAll(m.choose(layouts), "BODY", render(m.documents[name], ""))
	}
	return made
}

func pick[Item any](random *rand.Rand, items ...Item) Item { return items[random.IntN(len(items))] }

func (m *maker) chance(percent int) bool { return m.IntN(100) < percent }

func (m *maker) choose(from choices) string {
	if m.chance(from.oddPercent) {
		return pick(m.Rand, from.odd...)
	}
	return pick(m.Rand, from.usual...)
}

// setField gives the field a value in one of the files, or through its flag.
func (m *maker) setField(field tables.Field) {
	if field.Type == tables.Object || strings.ContainsAny(field.Name, "[*") || field.Name == "featureGates" {
		return
	}
	value := m.choose(valuesOf(field))
	flags := tables.Flags().In(m.minor)
	at := slices.IndexFunc(flags, func(flag tables.Flag) bool { return flag.Field == field.Name })
	if at >= 0 && m.chance(35) {
		m.addFlag(flags[at], value)
		return
	}
	if m.chance(2) {
		value = pick(m.Rand, "null", "null", "text", "7", "[]", "{}", "yes", `"5"`, "1.5")
	}
	m.put(field.Name, value)
}

func (m *maker) addFlag(flag tables.Flag, value string) {
	if values, ok := flagValues[flag.Type]; ok {
		value = m.choose(values)
	} else {
		separator := map[bool]string{true: "<", false: "="}[flag.Type == tables.Thresholds]
		asFlag := strings.NewReplacer("[", "", "]", "", "{", "", "}", "", `"`, "", ": ", separator, ", ", ",")
		value = asFlag.Replace(value)
	}
	if flag.Type != tables.Bool && m.chance(20) {
		m.args = append(m.args, "--"+flag.Name, value)
		return
	}
	m.args = append(m.args, "--"+flag.Name+"="+value)
}

func (m *maker) put(path, value string) {
	if len(m.documents) == 0 {
		return
	}
	parent := m.documents[pick(m.Rand, slices.Sorted(maps.Keys(m.documents))...)]
	steps := strings.Split(path, ".")
	for _, step := range steps[:len(steps)-1] {
		if _, exists := parent[step].(object); !exists {
			parent[step] = object{}
		}
		parent = parent[step].(object)
	}
	parent[steps[len(steps)-1]] = value
}

func (m *maker) setGate() {
	name := pick(m.Rand, tables.FeatureGates().Names(m.minor)...)
	switch {
	case m.chance(3):
		name = pick(m.Rand, tables.FeatureGates().Rows...).Name
	case m.chance(30):
		name = pick(m.Rand, gatesOfFields...)
	}
	value := m.choose(choices{3, []string{"true", "true", "true", "false"}, []string{"maybe", "1", "True"}})
	if m.chance(50) {
		m.args = append(m.args, "--feature-gates="+name+"="+value)
		return
	}
	m.put("featureGates."+name, value)
}

func render(fields object, indent string) string {
	var text string
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		if nested, isObject := fields[name].(object); isObject {
			text += indent + name + ":\n" + render(nested, indent+"  ")
		} else {
			text += fmt.Sprintf("%s%s: %s\n", indent, name, fields[name])
		}
	}
	return text
}
