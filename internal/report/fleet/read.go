package fleet

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/report"
)

// maxFileSize is far more than a result needs, and keeps us from reading a disk image that lies beside one.
const maxFileSize = 64 << 20

var errTooLarge = fmt.Errorf("%w: it is larger than %d MiB", errNoResult, maxFileSize>>20)

// Member is one host or image of a fleet.
type Member struct {
	// Name is unique in the fleet.
	Name   string        `json:"name"`
	File   string        `json:"file"`
	Result report.Result `json:"-"`
}

// Read returns the members that files and folders describe, in the order of their names. A file that cannot be read
// becomes a member that could not be checked, so that it neither hides the others nor lets the fleet pass.
func Read(paths []string) []Member {
	r := reader{seen: map[string]bool{}}
	for _, path := range paths {
		if !r.visit(path, true) {
			r.fail(path, errors.New("this folder holds no result; "+howToSave))
		}
	}
	giveNames(r.members)
	slices.SortStableFunc(r.members, func(a, b Member) int { return strings.Compare(a.Name, b.Name) })
	return r.members
}

type reader struct {
	members []Member
	// seen has the real paths of the files and folders that were read, so that none counts twice.
	seen map[string]bool
}

func (r *reader) fail(path string, err error) {
	if aboutPath, ok := errors.AsType[*fs.PathError](err); ok {
		err = aboutPath.Err // The member's name already says which file it is.
	}
	r.members = append(r.members, Member{File: path, Result: report.FailureOf(path, err)})
}

// visit reads a file or a folder. isNamed is true if the user gave the path, and false if we came upon it.
// It reports whether the path gave a member, or had been read already.
func (r *reader) visit(path string, isNamed bool) bool {
	info, err := os.Stat(path)
	resolved := realPath(path)
	switch {
	case err != nil:
		r.fail(path, err)
		return true
	case r.seen[resolved]:
	case info.IsDir():
		r.seen[resolved] = true
		return r.visitFolder(path)
	case isNamed || info.Mode().IsRegular():
		r.seen[resolved] = r.visitFile(path, isNamed)
	}
	return r.seen[resolved]
}

func (r *reader) visitFolder(path string) (hasMember bool) {
	entries, err := os.ReadDir(path)
	if err != nil {
		r.fail(path, err)
	}
	for _, entry := range entries {
		if !strings.HasPrefix(entry.Name(), ".") && r.visit(filepath.Join(path, entry.Name()), false) {
			hasMember = true
		}
	}
	return hasMember || err != nil
}

// realPath is the same for every name of a file. A pipe, as from a shell's <(command), keeps the name that it has.
func realPath(path string) string {
	absolute, _ := filepath.Abs(path)
	resolved, _ := filepath.EvalSymlinks(absolute)
	return cmp.Or(resolved, path)
}

// visitFile reports whether it took the file into the fleet.
func (r *reader) visitFile(path string, isNamed bool) bool {
	results, err := readFile(path)
	if !isNamed && isNoHost(path, err) {
		return false
	}
	if err != nil {
		r.fail(path, err)
	}
	for _, result := range results {
		r.members = append(r.members, Member{File: path, Result: result})
	}
	return true
}

// isNoHost reports whether a file in a folder plainly stands for no host, given why it could not be read. Any other
// may be all that a failed ssh has left of a host, under any name, since ansible --tree adds no ending.
func isNoHost(path string, err error) bool {
	if !errors.Is(err, errNoResult) || endsInJSON(path) {
		return errors.Is(err, errSummary)
	}
	stem := strings.TrimSuffix(path, filepath.Ext(path))
	_, withoutResult := os.Stat(stem + ".json")
	isOtherFormat := withoutResult == nil && slices.Contains([]string{".xml", ".sarif", ".txt"}, filepath.Ext(path))
	isForPeople := slices.Contains([]string{".log", ".md"}, filepath.Ext(path)) || filepath.Base(stem) == "summary"
	return isOtherFormat || isForPeople || errors.Is(err, errTooLarge)
}

func endsInJSON(path string) bool { return strings.EqualFold(filepath.Ext(path), ".json") }

func readFile(path string) ([]report.Result, error) {
	if info, err := os.Stat(path); err == nil && info.Size() > maxFileSize {
		return nil, errTooLarge
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	// A pipe does not know its size in advance.
	content, err := io.ReadAll(io.LimitReader(file, maxFileSize+1))
	if err != nil {
		return nil, err
	}
	if len(content) > maxFileSize {
		return nil, errTooLarge
	}
	return parse(content)
}

// giveNames calls each member by its host, or else by its file. Machines from one image often share a host name, so
// namesakes get their files' paths too, and namesakes in one file get numbers.
func giveNames(members []Member) {
	for i, member := range members {
		fileName := filepath.Base(member.File)
		if endsInJSON(fileName) {
			fileName = strings.TrimSuffix(fileName, filepath.Ext(fileName))
		}
		members[i].Name = cmp.Or(member.Result.Host, fileName, member.File)
	}
	tellApart(members, func(member Member, _ int) string { return " (" + member.File + ")" })
	tellApart(members, func(_ Member, number int) string { return fmt.Sprint(" #", number) })
}

// tellApart adds an ending to each name that several members share. It numbers the namesakes from 1.
func tellApart(members []Member, ending func(member Member, number int) string) {
	totals, numbers := map[string]int{}, map[string]int{}
	for _, member := range members {
		totals[member.Name]++
	}
	for i, member := range members {
		if totals[member.Name] > 1 {
			numbers[member.Name]++
			members[i].Name += ending(member, numbers[member.Name])
		}
	}
}
