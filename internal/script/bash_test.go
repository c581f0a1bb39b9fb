//go:build linux

package script

import (
	"io/fs"
	"math/rand/v2"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target/tree"
)

// randomScript names only relative paths without "..", so that it stays in its folder.
func randomScript(random *rand.Rand) string {
	pick := func(choices ...string) string { return choices[random.IntN(len(choices))] }
	simple := func() string {
		command := pick("echo one >A", "echo \"$v\" >>A", "cp A B", "cp -r A c", "mv A B", "rm A", "rm -rf A",
			"mkdir -p A", "mkdir A", "ln -s A B", "ln -sf A B", "sed -i s/o/0/ A", "cat A | tee B", "sed s/e/3/ A >B",
			"touch A", "chmod +x A", "install -m 644 A B", "v=two", "[ -f A ]", "[ -d A ]",
			"test -s A", "printf '%s\\n' x y >A")
		name := func() string { return pick("a", "b", "c", "d", "d/a", "e/b") }
		return strings.NewReplacer("A", name(), "B", name()).Replace(command)
	}
	lines := []string{"v=one; mkdir d; echo one >a; echo more >b"}
	for range 4 {
		lines = append(lines, pick(simple(), simple(), simple()+" && "+simple(), simple()+" || "+simple(),
			"if "+simple()+"; then "+simple()+"; else "+simple()+"; fi", "for v in 1 2; do "+simple()+"; done"))
	}
	return strings.Join(lines, "\n")
}

func describe(files *tree.Tree, folder string) map[string]string {
	all := map[string]string{}
	for pending := []string{folder}; len(pending) > 0; pending = pending[1:] {
		name := pending[0]
		info, _ := files.Lstat(name)
		all[name] = (info.Mode & (fs.ModeType | 0o100)).String() + info.Link
		if info.Mode.IsRegular() {
			content, _ := files.ReadFile(name)
			all[name] += string(content)
		} else if info.Mode.IsDir() {
			entries, _ := files.ReadDir(name)
			for _, entry := range entries {
				pending = append(pending, name+"/"+entry.Name)
			}
		}
	}
	return all
}

func TestWhatIsAppliedAgreesWithBash(t *testing.T) {
	const folder = "/var/lib/work"
	compared := 0
	for seed := range uint64(150) {
		text := randomScript(rand.New(rand.NewPCG(seed, 17)))
		root := t.TempDir()
		require.NoError(t, os.MkdirAll(root+folder, 0o755))
		files := tree.New(tree.Style{}, root)
		m := run(&target.Target{Files: files}, "cd "+folder, text)
		if len(m.Unknowns) > 0 {
			continue
		}
		compared++
		predicted := describe(m.Files, folder)
		bash := exec.Command("bash", "-c", text+"\ntrue")
		bash.Dir = root + folder
		require.NoError(t, bash.Run())
		assert.Equal(t, describe(files, folder), predicted, "seed %d:\n%s", seed, text)
	}
	assert.Greater(t, compared, 30)
}

func FuzzRunShell(f *testing.F) {
	f.Add(`a=(x "${b:-y}"); for i in "${a[@]}" /etc/*; do sed -i "1,/a/s#$i#\1#g" "${i%/*}" && rm -r $i; done`)
	f.Add("f() { local a=$((1+$1)); case $a in 2) cat <<-E >>/a;;\n$a\nE\nesac; }; f 1 | sudo -u a tee /b; printf %s%d a")
	f.Add(`find /etc -name '*.sh' -exec sh -c 'systemctl enable --now $1' a {} \;; [[ ! -f /a || a == b* ]]; tar xf a`)
	image := &target.Target{Files: tree.New(tree.Style{}, f.TempDir())}
	f.Fuzz(func(t *testing.T, text string) {
		for _, edit := range run(image, text).Edits {
			require.True(t, strings.HasPrefix(edit.Path, "/"), edit.Path)
		}
	})
}
