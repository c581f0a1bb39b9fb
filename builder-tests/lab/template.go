package lab

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"go.yaml.in/yaml/v3"
)

// Boot does what Cluster API and cloud-init do with the spec of a worker's KubeadmConfig in v1beta2: it writes the
// files, and runs the real kubeadm join. kubeadm waits for kubelet no longer than patience, such as "5s".
func (g *Linux) Boot(t testing.TB, spec, patience string) Output {
	t.Helper()
	for path, content := range joinFiles(t, spec, g.Name, patience) {
		Put(t, g.Path(path), content)
	}
	return g.Shell(t, `systemctl daemon-reload; systemctl start containerd
		timeout 30 sh -c 'until ctr version >/dev/null 2>&1; do sleep 0.2; done'
		kubeadm join --config /root/join.yaml`)
}

// joinFiles returns the content of the spec's files and of /root/join.yaml, by path.
func joinFiles(t testing.TB, spec, hostname, patience string) map[string]string {
	t.Helper()
	var parsed struct {
		Files []struct{ Path, Content string }
		Join  map[string]any `yaml:"joinConfiguration"`
	}
	expanded := strings.ReplaceAll(spec, "{{ local_hostname }}", hostname)
	require.NoError(t, yaml.Unmarshal([]byte(expanded), &parsed))
	files := map[string]string{}
	for _, file := range parsed.Files {
		files[file.Path] = file.Content
	}
	var config map[string]any
	require.NoError(t, yaml.Unmarshal([]byte(joinConfig), &config))
	config["timeouts"].(map[string]any)["kubeletHealthCheck"] = patience
	config["patches"] = parsed.Join["patches"]
	registration := config["nodeRegistration"].(map[string]any)
	wanted, _ := parsed.Join["nodeRegistration"].(map[string]any)
	registration["name"] = wanted["name"]
	registration["kubeletExtraArgs"] = wanted["kubeletExtraArgs"]
	taints, _ := wanted["taints"].([]any)
	registration["taints"] = append(taints,
		map[string]any{"key": "node.cluster.x-k8s.io/uninitialized", "effect": "NoSchedule"})
	encoded, err := json.Marshal(config)
	require.NoError(t, err)
	files["/root/join.yaml"] = string(encoded)
	return files
}
