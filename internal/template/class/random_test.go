package class

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
)

type object = map[string]any

const bootstrapVersion = "bootstrap.cluster.x-k8s.io/v1beta2"

// dice makes the random inputs on which we are compared with Cluster API. Most choices are sound and a few are not.
type dice struct{ *rand.Rand }

func (d dice) pick(choices ...any) any { return choices[d.IntN(len(choices))] }

// rarely returns one of the faults now and then, and otherwise the sound value.
func (d dice) rarely(sound any, faults ...any) any {
	if d.IntN(45) == 0 {
		return d.pick(faults...)
	}
	return sound
}

// some returns a mapping with about half of the given keys and values.
func (d dice) some(pairs ...any) object {
	chosen := object{}
	for pair := range slices.Chunk(pairs, 2) {
		if d.IntN(2) == 0 {
			chosen[pair[0].(string)] = pair[1]
		}
	}
	return chosen
}

func (d dice) list(most int, item func() any) []any {
	items := make([]any, 1+d.IntN(most))
	for i := range items {
		items[i] = item()
	}
	return items
}

func (d dice) variableDefinitions() []any {
	with := func(schema object, byDefault any) object {
		if d.IntN(4) > 0 {
			schema["default"] = byDefault
		}
		return schema
	}
	port := object{"type": "integer", "default": 3128, "maximum": 65535}
	proxy := object{"type": "object", "properties": object{"host": object{"type": "string"}, "port": port}}
	label := object{"type": "object", "required": []any{"key"}, "properties": object{
		"key": object{"type": "string", "pattern": "^[a-z]+$"}, "value": object{"type": "string", "default": "x"},
	}}
	var definitions []any
	for _, v := range []struct {
		name   string
		schema object
	}{
		{"tier", with(object{"type": "string", "enum": []any{"web", "db", "on", "010"}}, "web")},
		{"debug", with(object{"type": "boolean"}, true)},
		{"pods", with(object{"type": "integer", "minimum": 1}, 110)},
		{"proxy", with(proxy, object{})},
		{"labels", with(object{"type": "array", "maxItems": 2, "items": label}, []any{object{"key": "a"}})},
		{"args", with(object{"type": "object", "additionalProperties": object{"type": "string"}}, object{"v": "2"})},
	} {
		definitions = append(definitions,
			object{"name": v.name, "required": d.rarely(false, true), "schema": object{"openAPIV3Schema": v.schema}})
	}
	return definitions
}

func (d dice) variables() []any {
	var given []any
	add := func(name string, value any) {
		if d.IntN(2) == 0 {
			given = append(given, object{"name": d.rarely(name, name, name, name, "other"), "value": value})
		}
	}
	add("tier", d.rarely(d.pick("db", "on", "010"), "cache", 1))
	add("debug", d.rarely(d.pick(true, false), "true"))
	add("pods", d.rarely(d.pick(1, 250, 1000000), 0, 1.5))
	add("proxy", d.rarely(d.some("host", "proxy.example", "port", 80), object{"port": 70000}, object{"url": "a"}))
	add("labels", d.list(2, func() any {
		return d.rarely(d.pick(object{"key": "b"}, object{"key": "c", "value": "d"}), object{}, object{"key": "B"})
	}))
	add("args", d.some("v", "4", "max-pods", "9"))
	return given
}

var (
	conditions = []any{
		"{{ .debug }}", "{{ if .proxy }}true{{ end }}", "{{ not .debug }}", `{{ eq (.tier | default "") "web" }}`, "yes",
		`"true"`, "{{ .tier }}", `{{ semverCompare ">=1.34" .builtin.machineDeployment.version }}`,
		`{{ and .labels (gt (len .labels) 1) }}`, "{{ with .proxy }}{{ empty .host }}{{ end }}",
		`{{ hasPrefix "gpu" .builtin.machineDeployment.class }}`, "{{ .builtin.controlPlane.version }}",
	}
	templates = []any{
		"{{ .tier }}", "{{ .tier | quote }}", "{{ .pods }}", "{{ .pods | int | add 1 }}", "{{ .missing }}",
		`{{ printf "%v:%v" .proxy.host .proxy.port | upper }}`, "{{ toJson .labels }}", "{{ .args | toPrettyJson }}",
		"{{ range $k, $v := .args }}\n- name: {{ $k }}\n  value: {{ $v | squote }}\n{{- else }}[]{{ end }}",
		"{{ range $i, $l := .labels }}{{ if $i }},{{ end }}{{ $l.key }}={{ $l.value }}{{ end }}",
		"a: |\n  {{- list 1 2 | join \"\\n\" | nindent 2 }}\nb: {{ .debug | toString | b64enc }}",
		`{{ $d := .args | default dict }}{{ $_ := set $d "z" "1" }}{{ keys $d | sortAlpha | toJson }}`,
		`{{ define "x" }}<{{ . }}>{{ end }}{{ template "x" .builtin.cluster.name }}{{ template "x" }}`,
		`{{ (semver .builtin.cluster.topology.version).Minor }}`, `'{{ "{{ ds.name }}" }}'`, "",
		`{{ .builtin.machineDeployment.topologyName }}-{{ .builtin.machineDeployment.replicas }}`,
		`{{ index .builtin.cluster.metadata.labels "site" }} {{ .builtin.cluster.network.pods }}`,
		`{{ range until 3 }}{{ if eq . 1 }}{{ continue }}{{ end }}{{ . }}{{ end }}`, `{{ or .missing .tier | print }}`,
		`{{ ternary "a" "b" (.debug | default false) | repeat 2 | trimSuffix "a" }}`,
	}
	badTemplates = []any{
		"{{ toYaml .args }}", "{{ .tier", `{{ fail "no" }}`, "{{ .tier.name }}", "a: b: c", "{{ upper .pods }}", "{{ now }}",
		"{{ eq .pods 1 }}", "{{ guardSize 1 }}",
	}
)

func (d dice) operation() any {
	const spec = "/spec/template/spec"
	path := d.pick("/files/-", "/files/0", "/users", "/format", "/joinConfiguration/a~1b", "/joinConfiguration/name")
	operation := object{"op": "add", "path": spec + d.rarely(path, "/files/1", "/ntp/servers", "/format/a").(string)}
	if d.IntN(8) == 0 {
		operation = object{"op": d.pick("replace", "remove"), "path": spec + d.rarely("/format", "/files/0", "/a").(string)}
	}
	switch d.IntN(5) {
	case 0:
		operation["value"] = d.pick("a", 1, false, object{"a": []any{"b"}}, []any{})
	case 1:
		operation["valueFrom"] = object{"variable": d.rarely(d.pick("tier", "pods", "proxy.port", "labels[0].value", "args",
			"builtin.cluster.name", "builtin.machineDeployment.class"), "other", "labels[2]", "builtin.controlPlane.name")}
	default:
		operation["valueFrom"] = object{"template": d.rarely(d.pick(templates...), badTemplates...)}
	}
	return operation
}

// topology returns a ClusterClass, its Cluster and its template.
func (d dice) topology() []any {
	reference := func(apiVersion, kind string) object {
		return object{"templateRef": object{"apiVersion": apiVersion, "kind": kind, "name": "t"}}
	}
	var classes, pools, patches []any
	for i, name := range []string{"gpu-large", "plain"} {
		classes = append(classes, object{
			"class": name, "bootstrap": reference(bootstrapVersion, "KubeadmConfigTemplate"),
			"infrastructure": reference("x.example/v1", "BoxTemplate"),
		})
		pools = append(pools, object{
			"class": name, "name": fmt.Sprint("pool", i), "replicas": i, "variables": object{"overrides": d.variables()},
		})
	}
	for i := range 1 + d.IntN(3) {
		patch := d.some("enabledIf", d.pick(conditions...))
		patch["name"] = fmt.Sprint("patch", i)
		patch["definitions"] = d.list(2, func() any {
			names := []any{d.rarely(d.pick("*", "gpu*", "*in", "plain", "gpu-large"), "gpu", "g*e")}
			return object{"jsonPatches": d.list(2, d.operation), "selector": object{
				"apiVersion": d.rarely(bootstrapVersion, bootstrapVersion, "bootstrap.cluster.x-k8s.io/v1beta1"),
				"kind":       "KubeadmConfigTemplate", "matchResources": object{"machineDeploymentClass": object{"names": names}},
			}}
		})
		patches = append(patches, patch)
	}
	metadata := object{"name": "t", "namespace": "n", "labels": object{"site": "north"}}
	return []any{
		object{"kind": "ClusterClass", "metadata": metadata, "spec": object{
			"infrastructure": reference("x.example/v1", "NetTemplate"), "controlPlane": reference("x.example/v1", "CTemplate"),
			"workers": object{"machineDeployments": classes}, "variables": d.variableDefinitions(), "patches": patches,
		}},
		object{"kind": "Cluster", "metadata": metadata, "spec": object{
			"clusterNetwork": object{"pods": object{"cidrBlocks": []any{"10.0.0.0/8"}}},
			"topology": object{
				"classRef": object{"name": "t"}, "version": d.pick("v1.33.2", "v1.35.0"), "variables": d.variables(),
				"workers": object{"machineDeployments": pools},
			},
		}},
		object{"apiVersion": bootstrapVersion, "kind": "KubeadmConfigTemplate", "metadata": metadata, "spec": object{
			"template": object{"spec": object{"files": []any{"f"}, "format": "f", "joinConfiguration": object{}}},
		}},
	}
}

// config returns a KubeadmConfig.
func (d dice) config() []any {
	version := d.pick("v1beta1", "v1beta2")
	text := func() any { return d.rarely(d.pick("a", "b", "c", "d"), "", 1, true, nil, strings.Repeat("é", 300)) }
	secret := func() any { return object{"secret": d.rarely(object{"name": "a", "key": "b"}, object{"name": "a"})} }
	listOf := func(item func() any) any { return d.rarely(d.list(2, item), []any{}, "a", []any{nil}, nil) }
	with := func(fields object, key string, value any) any {
		fields[d.rarely(key, key+"s", "other").(string)] = value
		return fields
	}
	arguments := any(d.some("v", text(), "max-pods", text()))
	if d.rarely(version, "v1beta1", "v1beta2") == "v1beta2" {
		arguments = listOf(func() any { return with(object{"name": text()}, "value", text()) })
	}
	file := func() any {
		fields := d.some("permissions", d.rarely("0644", 420), "append", d.rarely(true, "true"),
			"encoding", d.rarely("base64", "gzip", "b64"), "content", d.rarely("x", strings.Repeat("x", 10241)))
		if d.IntN(6) == 0 {
			fields["contentFrom"] = secret()
		}
		return with(fields, "path", text())
	}
	partition := func() any {
		layout := d.list(2, func() any { return object{"percentage": d.rarely(d.pick(30, 55), 0, 101)} })
		fields := d.pick(object{"layout": true}, object{"diskLayout": layout}, d.some("layout", true, "diskLayout", layout))
		return with(with(fields.(object), "tableType", d.pick("gpt", "gpt", "mbr")).(object), "device", text())
	}
	registration := d.some("name", text(), "kubeletExtraArgs", arguments, "imagePullPolicy", d.rarely("Never", "never"),
		"taints", listOf(func() any { return with(object{"key": text()}, "effect", "NoSchedule") }))
	spec := d.some("files", listOf(file), "preKubeadmCommands", listOf(text), "verbosity", d.rarely(2, "2", 2.5),
		"joinConfiguration", object{"nodeRegistration": registration}, "format", d.pick("ignition", "cloud-config"),
		"users", listOf(func() any { return with(d.some("passwd", "a", "inactive", d.rarely(false, true)), "name", text()) }))
	switch d.IntN(8) {
	case 0:
		spec["diskSetup"] = object{"partitions": listOf(partition)}
	case 1:
		spec["bootCommands"] = d.list(2, text)
	case 2:
		spec["ignition"] = object{"containerLinuxConfig": object{"additionalConfig": "a: b"}}
	}
	return []any{object{
		"apiVersion": fmt.Sprint("bootstrap.cluster.x-k8s.io/", version), "kind": "KubeadmConfig", "spec": spec,
	}}
}
