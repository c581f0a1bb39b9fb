package check

import "testing"

func TestFieldsOfAPatch(t *testing.T) {
	ignored := warnsAt(FieldIgnored, line5)
	runJoinCases(t, []joinCase{
		{name: "misspelt", spec: patchOf("maxpods: 50"), want: ignored, says: "Write maxPods"},
		{name: "nested", spec: patchOf("logging: {formt: {a: 1, b: 2}}"), want: ignored, says: "logging.formt "},
		{name: "known", spec: patchOf(dropInHeader + "maxPods: 50\nevictionHard: {memory.available: 1Gi}\n" +
			"logging: {verbosity: 2}\nmemorySwap: {}\nclusterDNS: [10.0.0.1]\nkubeReserved: {cpu: '1'}")},
	})
}

func TestFieldsOfTheRegistration(t *testing.T) {
	with := func(field string) string { return "joinConfiguration: {nodeRegistration: {" + field + "}}\n" }
	dockershim := with("criSocket: /var/run/dockershim.sock")
	runJoinCases(t, []joinCase{
		{name: "a bad name", spec: with("name: my_node"), want: failsAt(TemplateInvalid, line5)},
		{name: "kubeadm lowers the case", spec: with("name: Node-1.example")},
		{name: "a placeholder", spec: with("name: '{{ local_hostname }}'")},
		{
			name: "a name that is replaced",
			spec: with("name: MY_NAME") + "preKubeadmCommands: [sed -i s/MY_NAME/a/ /run/kubeadm/kubeadm.yaml]",
			want: warnsAt(CommandUnjudged, line6),
		},
		{
			name: "a name that may be replaced", spec: with("name: MY_NAME") + "preKubeadmCommands: [/opt/setup.sh]",
			want: append(warnsAt(TemplateInvalid, line5), warnsAt(CommandUnjudged, line6)...),
		},
		{
			name: "a socket that nothing serves", spec: dockershim + "preKubeadmCommands: [systemctl start containerd]",
			want: failsAt(RuntimeAbsent, line5),
		},
		{
			name: "its runtime may be installed", spec: dockershim + "preKubeadmCommands: [apt install cri-dockerd]",
			want: warnsAt(RuntimeAbsent, line5),
		},
	})
}
