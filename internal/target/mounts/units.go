package mounts

import (
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/pos"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target/tree"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target/unitfile"
)

// enabledUnits leaves out a unit that cannot be read, which systemd could not load either.
func enabledUnits(files *tree.Tree) []Entry {
	wanted, _ := files.Glob(unitfile.AdminDir + "/*.wants/*.mount")
	required, _ := files.Glob(unitfile.AdminDir + "/*.requires/*.mount")
	var entries []Entry
	for _, link := range slices.Concat(wanted, required) {
		// A file of the same name in the administrator's folder replaces or masks the one that is linked.
		own := path.Join(unitfile.AdminDir, path.Base(link))
		file := own
		if _, err := files.Lstat(own); err != nil {
			file = link
		}
		content, _ := files.ReadFile(file)
		if len(content) == 0 {
			continue
		}
		text := string(content) + readDropIns(files, own+".d")
		settings := unitfile.Section(text, "Mount")
		entry := newEntry(pos.Origin{File: file}, settings["What"], settings["Where"], settings["Type"], settings["Options"])
		entry.IsManual = false // The option noauto means nothing in a unit.
		entry.IsOptional = entry.IsOptional || slices.Contains(wanted, link)
		entry.IsConditional = hasCondition(text)
		entries = append(entries, entry)
	}
	return entries
}

// readDropIns returns the text of a folder's drop-ins, each on lines of its own.
func readDropIns(files *tree.Tree, folder string) string {
	var text strings.Builder
	listing, _ := files.ReadDir(folder)
	for _, item := range listing {
		if path.Ext(item.Name) == ".conf" {
			content, _ := files.ReadFile(path.Join(folder, item.Name))
			text.WriteString("\n\n" + string(content))
		}
	}
	return text.String()
}

func hasCondition(text string) bool {
	keys := slices.Collect(maps.Keys(unitfile.Section(text, "Unit")))
	return slices.ContainsFunc(keys, func(key string) bool { return strings.HasPrefix(key, "Condition") })
}
