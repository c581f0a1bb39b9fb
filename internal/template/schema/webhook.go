package schema

import (
	"strings"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/yamltree"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/finding"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/template/placeholder"
)

// webhook applies the rules that Cluster API's webhooks add to the schemas.
type webhook struct {
	config   *yamltree.Node
	findings []finding.Finding
}

func checkWebhook(object *yamltree.Node) []finding.Finding {
	kind := object.Str("kind")
	w := webhook{config: object.Get(ConfigPaths[kind]...)}
	w.files()
	for _, user := range w.config.List("users") {
		w.onlyOne(user, "passwd", "passwdFrom")
	}
	w.onlyOne(w.config.Get("joinConfiguration", "discovery", "file", "kubeConfig", "user"), "authProvider", "exec")
	w.partitions()
	switch format := w.config.Get("format"); {
	case format.Str() == "ignition":
		w.ignition()
	case isSet(w.config.Get("ignition")) && !placeholder.Is(format):
		w.refuse(w.config.Get("ignition"), "ignition needs format: ignition.", "Add that, or remove ignition.")
	}
	if strings.HasPrefix(kind, "KubeadmControlPlane") {
		w.controlPlane(object.Get("spec", "replicas"))
	}
	return w.findings
}

func (w *webhook) refuse(node *yamltree.Node, reason, fix string) {
	w.findings = append(w.findings, Refusal(node.Origin, "%s", reason).Fixf("%s", fix))
}

// isSet reports whether a field is certain to have a value that is not empty.
func isSet(field *yamltree.Node) bool {
	return field.Holds(func(node *yamltree.Node) bool { return node.Text != "" && !placeholder.IsWhole(node.Text) })
}

func (w *webhook) onlyOne(parent *yamltree.Node, one, other string) {
	if isSet(parent.Get(one)) && isSet(parent.Get(other)) {
		w.refuse(parent.Get(other), one+" and "+other+" exclude each other.", "Remove one of them.")
	}
}

func (w *webhook) files() {
	seen := map[string]*yamltree.Node{}
	for _, file := range w.config.List("files") {
		w.onlyOne(file, "content", "contentFrom")
		path := file.Get("path")
		if earlier := seen[path.Str()]; earlier != nil && path != nil {
			w.refuse(path, "the file at "+earlier.Origin.String()+" has the same path.",
				"Join their contents in one item, also if one of them appends.")
		}
		seen[path.Str()] = path
	}
}

func (w *webhook) partitions() {
	for _, partition := range w.config.List("diskSetup", "partitions") {
		total := 0
		for _, part := range partition.List("diskLayout") {
			percentage, _ := part.Get("percentage").Plain().(int)
			total += percentage
		}
		if total > 100 {
			w.refuse(partition.Get("diskLayout"), "these percentages add up to more than 100.", "Lower them.")
		}
	}
}

func (w *webhook) ignition() {
	unsupported := func(isUsed bool, field *yamltree.Node, what string) {
		if isUsed {
			w.refuse(field, "format: ignition does not support "+what+".", "Do without it, or use cloud-config.")
		}
	}
	unsupported(len(w.config.List("bootCommands")) > 0, w.config.Get("bootCommands"), "bootCommands")
	for _, user := range w.config.List("users") {
		unsupported(user.IsTrue("inactive"), user.Get("inactive"), "an inactive user")
	}
	for _, file := range w.config.List("files") {
		unsupported(strings.HasPrefix(file.Str("encoding"), "gzip"), file.Get("encoding"), "gzip")
	}
	for _, partition := range w.config.List("diskSetup", "partitions") {
		table := partition.Get("tableType")
		unsupported(isSet(table) && table.Text != "gpt", table, "a table other than gpt")
	}
	for _, filesystem := range w.config.List("diskSetup", "filesystems") {
		for _, name := range []string{"replaceFS", "partition"} {
			unsupported(isSet(filesystem.Get(name)), filesystem.Get(name), "a file system's "+name)
		}
	}
}

func (w *webhook) controlPlane(replicas *yamltree.Node) {
	etcd := w.config.Get("clusterConfiguration", "etcd")
	w.onlyOne(etcd, "local", "external")
	if count, isNumber := replicas.Plain().(int); isNumber && count%2 == 0 && etcd.Get("external") == nil {
		w.refuse(replicas, "replicas must be odd unless etcd is external.", "Use 1, 3 or 5.")
	}
	const timeout = "controlPlaneComponentHealthCheckSeconds"
	forInit := w.config.Get("initConfiguration", "timeouts", timeout)
	forJoin := w.config.Get("joinConfiguration", "timeouts", timeout)
	if forInit.Str() != forJoin.Str() && !placeholder.In(forInit.Str()+forJoin.Str()) {
		w.refuse(yamltree.FirstOf(forInit, forJoin),
			timeout+" differs between initConfiguration and joinConfiguration.", "Give both the same value.")
	}
}
