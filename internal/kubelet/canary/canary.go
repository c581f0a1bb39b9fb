// Package canary makes flags files that no service can have baked in, and judges what arrives of them.
package canary

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/kubelet/flags"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target"
)

const mark = target.ProbeMark

// Canary is a set of random flags. A real kubelet refuses them, so a canary that
// was left behind cannot go unnoticed.
type Canary struct {
	nonce string
	// Ordinary flags are like those that kubeadm writes.
	Ordinary []string
	Tricky   []Tricky
}

// Tricky is a value of the kind that wrappers break.
type Tricky struct {
	Label string
	// Written is how the file spells it, and Arg what kubelet should get.
	Written, Arg string
}

// New returns a canary with a fresh random word in it.
func New() Canary {
	nonce := fmt.Sprintf("k%012x", rand.Uint64()>>16)
	tricky := func(label, name, written string) Tricky {
		flag := "--" + mark + "-" + name + "-" + nonce + "=" + strings.ReplaceAll(written, "N", nonce)
		return Tricky{label, flag, strings.ReplaceAll(flag, `"`, "")}
	}
	return Canary{
		nonce: nonce,
		Ordinary: []string{
			"--cloud-provider=external",
			"--" + mark + "=" + nonce,
			"--node-labels=example.com/" + nonce + "=a,zone=b",
			"--register-with-taints=" + nonce + "=true:NoSchedule",
		},
		Tricky: []Tricky{
			tricky("a quoted space", "space", `"N N"`),
			tricky("a backslash path", "path", `C:\k\N`),
			tricky("<", "less", "memory.available<N"),
			tricky("$", "dollar", "a$N"),
			tricky("%", "percent", "5%,%N%"),
			tricky("an empty value", "empty", ""),
		},
	}
}

// Word returns the random word, which is in each flag that is the canary's alone.
func (c Canary) Word() string { return c.nonce }

// File returns a flags file with the ordinary flags and the given tricky ones.
func (c Canary) File(tricky ...Tricky) []byte {
	items := slices.Clone(c.Ordinary)
	for _, value := range tricky {
		items = append(items, value.Written)
	}
	return flags.Format(items...)
}

// Delivered reports whether every ordinary flag is an argument of its own.
func (c Canary) Delivered(argv []string) bool { return len(flags.Missing(c.Ordinary, argv)) == 0 }

// DeliveredWhole is Delivered for a start on every tricky value too, of which the plain ones must arrive.
func (c Canary) DeliveredWhole(argv []string) bool {
	return c.Delivered(argv) && !AnyPlain(Mangled(c.Tricky, argv))
}

// AnyPlain reports whether one of the values has no space, quote or backslash.
func AnyPlain(values []Tricky) bool {
	return slices.ContainsFunc(values, func(value Tricky) bool { return flags.IsPlain(value.Arg) })
}

// Swallowed reports whether kubelet would read an ordinary flag as something
// else: another flag's value, or a word after "--".
func (c Canary) Swallowed(argv []string) bool {
	return slices.ContainsFunc(flags.Parse(argv), func(flag flags.Flag) bool {
		return slices.Contains(c.Ordinary, flag.Value)
	})
}

// Mangled lists those of the tricky values that did not arrive unchanged.
func Mangled(tricky []Tricky, argv []string) []Tricky {
	arrived := func(value Tricky) bool { return slices.Contains(argv, value.Arg) }
	return slices.DeleteFunc(slices.Clone(tricky), arrived)
}

// Around returns the arguments before and after the canary's. If it is not
// there, all are before.
func (c Canary) Around(argv []string) (before, after []string) {
	isOurs := func(arg string) bool { return strings.Contains(arg, c.nonce) }
	first := slices.IndexFunc(argv, isOurs)
	if first < 0 {
		return argv, nil
	}
	after = slices.DeleteFunc(slices.Clone(argv[first:]), isOurs)
	if first > 0 && argv[first-1] == c.Ordinary[0] {
		first--
	}
	return argv[:first:first], after
}
