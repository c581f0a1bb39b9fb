package profile

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.yaml.in/yaml/v3"
	"golang.org/x/text/encoding/unicode"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/testkit"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/text"
)

func masked(t *testing.T, name, content string) string {
	t.Helper()
	kept, err := opened(t, encoded(t, testkit.Tree{name: content}, name)).Files.ReadFile(name)
	require.NoError(t, err)
	return string(kept)
}

func TestSecretsAreMaskedAndLinesStay(t *testing.T) {
	for _, c := range []struct{ name, content string }{
		{"/etc/a.conf", "[Service]\nEnvironment=HTTPS_PROXY=http://u:LEAK@p:1 PLAIN=LEAK \"SPACED=a LEAK\" 'X=LEAK'\n"},
		{"/etc/a.conf", "[Service]\nEnvironment=lower_case=LEAK \\\n  next=LEAK\n# was LEAK\n; LEAK\n"},
		{"/etc/a.conf", "[Service]\nSetCredential=name:LEAK\n"},
		{"/etc/default/x", "A=one LEAK\r\nB=\"LEAK\nLEAK\"\nexport C=LEAK\nD=1 # LEAK\nlower=LEAK\n"},
		{"/etc/default/x", "KUBELET_EXTRA_ARGS=--manifest-url-header=Authorization:LEAK\n"},
		{"/etc/kubeletsvc/kubelet.env", "plain=\"--LEAK\"\n"},
		{"/opt/hook", "#!/bin/sh\nAPI_TOKEN=LEAK; curl -u me:LEAK -H \"X: $API_TOKEN\" https://h/?sig=LEAK\n"},
		{"/opt/hook", "#!/bin/sh\necho LEAK | docker login --password-stdin\ndocker login -u me -p LEAK\n"},
		{"/opt/hook", "#!/bin/sh\nregister a8LEAK7fGh3kQ9zX2mP4vB6n\n"},
		{"/opt/hook", "#!/bin/sh\ncat <<E\n-----BEGIN PRIVATE KEY-----\nLEAK\n-----END PRIVATE KEY-----\nE\n"},
		{"/etc/containerd/c.toml", "[a.\"r\".auth]\nusername = \"LEAK\"\nauth = 'LEAK'\n" +
			"[a.header]\nx-mine = [\"LEAK\"]\n"},
		{"/etc/a.service", "[Service]\nExecStart=/agent --licence=a8LEAK7fGh3kQ9zX2mP4vB6n\n"},
		{"/etc/containerd/c.toml", "a = { auth = { name = \"LEAK\" } }\n"},
		{"/etc/k.yaml", "users:\n- name: a\n  user:\n    token: LEAK\n" +
			"    other: |\n      LEAK\n    exec:\n      args: [LEAK]\n"},
		{"/etc/k.yaml", "users: [{name: a, user: {anything: LEAK}}]\n"},
		{"/var/lib/kubelet/p.yaml", "providers:\n- name: a\n  env:\n  - name: X\n    value: LEAK\n  apiVersion: v1\n"},
		{"/var/lib/kubelet/p.yaml",
			`{"providers": [{"env": [{"name": "X", "value": "LEAK"}, {"name": "Y", "value": "a}LEAK"}]}]}`},
		{"/k/kubeletsvc.json",
			"{\n \"environment\": {\n  \"a\": \"LEAK\",\n  \"b\": \"x\\\"LEAK\"\n },\n \"version\": 1\n}\n"},
		{"/etc/containerd/c.toml", "[a.registry.auths.\"https://r\"]\nusername = \"LEAK\"\nauth = \"LEAK\"\n"},
		{"/opt/hook", "#!/bin/sh\n# kubelet needs LEAK\nsystemctl restart kubelet # LEAK\n"},
		{"/opt/hook", "#!/bin/sh\nagent --id=a8LEAK7fGh3kQ9zX2mP4vB6n\nsystemctl restart kubelet\n"},
		{"/opt/hook", "#!/bin/sh\npw=LEAK; APP_KEY='LEAK'; join --activationkey=LEAK \"$APP_KEY\"\n"},
		{"/opt/hook", "#!/bin/sh\ncurl -ume:LEAK -H 'Authorization: token LEAK'\nuseradd -p '$6$salt$LEAK' me\n"},
		{"/opt/hook", "#!/bin/sh\necho machine h login me password LEAK\nlogin --password-stdin <<<\"LEAK\"\n"},
		{"/opt/hook", "#!/bin/sh\naws configure set aws_secret_access_key a/LEAK/b\n"},
		{"/etc/default/grub", "GRUB_CMDLINE_LINUX=\"netroot=iscsi:me:LEAK@host::::iqn\"\n"},
		{"/etc/fstab", "//s/x /mnt cifs user=me,pass=LEAK 0 0\n"},
		{"/etc/fstab", "//s/x /mnt cifs user=me%LEAK,ro 0 0\n//s/y /y cifs password=a,LEAK\nme:LEAK@h:/ /z fuse ro\n"},
		{"/etc/a.mount", "[Mount]\nWhat=//s/x\nOptions=user=me%LEAK,key=LEAK\n"},
		{"/opt/hook", "#!/bin/sh\necho //s/x /mnt cifs username=me%LEAK >>/etc/fstab\n"},
		{"/etc/containerd/c.toml", "[a]\nmine = 'LEAK'\nargs = [\n \"--id\", # ]\n \"LEAK]\"]\nb = {c = \"LEAK\"}\n"},
		{"/etc/crio/crio.conf.d/1", "[crio]\nconmon_env = [\"ID=LEAK\"]\nlong = \"\"\"\nLEAK\n\"\"\"\n"},
		{"/etc/default/x", "MY_THING=LEAK\nOTHER=\"$MY_THING\"\nBASE=LEAK1=\nODD=p@LEAK!1\nSPELT=\\x4cLEAK\n"},
		{"/etc/agent/identity", "LEAK\n"},
		{"/etc/agent.json", `{"id": "LEAK", "list": ["LEAK"]}`},
		{"/etc/a.service", "[Service]\nEnvironment=ID=LEAK\nExecStartPre=/bin/register LEAK --id=LEAK -pLEAK1 $ID\n"},
		{"/etc/a.service", "[Service]\nEnvVars=ID=LEAK\nID=LEAK\nEnvironment=KUBELET_ARGS=--v=2 ID=LEAK\n"},
		{"/opt/hook", "#!/bin/sh\nid=LEAK\nregister \"$id\" LEAK \\\n  LEAK ${OTHER:-LEAK}\nexec kubelet --v=2\n"},
		{"/opt/hook", "#!/bin/sh\ncat >/etc/id <<END\nLEAK\nEND\necho LEAK | tool\ncurl https://h/hooks/LEAK\n"},
		{"/opt/hook", "#!/bin/sh\nsed -i 's/ID/LEAK/' /etc/agent.conf\necho ID=LEAK >>/etc/default/kubelet\n"},
		{"/opt/hook", "#!/bin/sh\nsed -i 's|__PASSWORD__|LEAK|' /etc/containerd/config.toml\n"},
		{"/opt/hook", "#!/bin/sh\nsed -i 's/password = .*/password = \"LEAK\"/' /etc/containerd/config.toml\n"},
		{"/opt/hook", "#!/bin/sh\necho '  auth = \"LEAK\"' >>/etc/containerd/config.toml\n"},
		{"/opt/hook", "#!/bin/sh\necho bob:LEAK | chpasswd && sed -i '/swap/d' /etc/fstab /var/lib/kubelet/a.yaml\n"},
		{"/opt/hook", "#!/bin/sh\ncat >/etc/containerd/hosts.toml <<E-F\nheader.x-api = \"LEAK\"\nE-F\nlogin LEAK\n"},
		{"/opt/hook", "#!/bin/sh\ncat >/a <<E-F\nkind: KubeletConfiguration\nE-F\nlogin LEAK\nfi\n"},
		{"/opt/hook", "#!/bin/sh\nbase64 -d <<E\nabLEAKcd=\nE\nPW='a!$LEAK1'\nall=(one\n LEAK)\n"},
		{"/k/start.ps1", "$p = 'a!$LEAK1'\nnet user bob 'a#$LEAKx'\n"},
		{"/opt/hook", "#!/bin/sh\nsed -i 's#ID#LEAK#' /etc/containerd/config.toml\n"},
		{"/k/start.ps1", "[string] $id = 'LEAK'\n<#\nLEAK\n#>\n& tool.exe -Id LEAK @{Name = \"LEAK\"}\n"},
		{"/etc/passwd", "root:LEAK:0:0:LEAK:/root:/bin/sh\n"},
		{"/etc/group", "root:LEAK:0:LEAK\n"},
		{"/etc/fstab", "//s/x /mnt cifs username=me,password=LEAK 0 0\n"},
	} {
		got := masked(t, c.name, c.content)
		assert.NotContains(t, got, "LEAK", c.content)
		assert.Equal(t, strings.Count(c.content, "\n"), strings.Count(got, "\n"), got)
		if strings.HasSuffix(c.name, ".yaml") || strings.HasSuffix(c.name, ".json") {
			var parsed map[string]any
			assert.NoError(t, yaml.Unmarshal([]byte(got), &parsed), got)
		}
	}
}

func TestWhatTheChecksReadIsKept(t *testing.T) {
	for _, content := range []string{
		"#!/bin/sh\nROLE=worker\n[ \"$ROLE\" = worker ] && grep -q ^gpu /proc/modules && systemctl disable kubelet\n",
		"[Service]\nEnvironment=\"BASE=--config=/c.yaml\" IP=192.0.2.1\nExecStart=/k $BASE --node-ip=${IP}\nUser=nobody\n",
		"KUBELET_EXTRA_ARGS=--node-labels=ZONE=a --authorization-mode=Webhook --image-credential-provider-config=/a\n",
		"#KUBELET_EXTRA_ARGS=--v=2\r\nKUBELET_KUBEADM_ARGS=\"--register-with-taints=KEY=a:NoSchedule A=b\"\r\n",
		"apiVersion: kubelet.config.k8s.io/v1beta1\nkind: KubeletConfiguration\n" +
			"authorization:\n  mode: Webhook\nfeatureGates:\n  KubeletCgroupDriverFromCRI2025: true\n" +
			"tlsPrivateKeyFile: /a.key\n" +
			"tlsCipherSuites: [TLS_ECDHE_RSA_WITH_CHACHA20_POLY1305_SHA256]\nregisterWithTaints: [{key: a}]\n",
		"users:\n- name: a\n  user:\n    client-key: /var/lib/kubelet/pki/kubelet-client-current.pem\n",
		"KUBELET_EXTRA_ARGS=--node-labels=commit=4f1c9a7be02d83c6a5f4e1d0b9c8a7f6e5d4c3b2\n",
		`[Service]` + "\n" + `ExecStart=/k --mode=\x73t\162ict`,
		"#!/bin/sh\ncase $1 in\n edge | gpu) sed -i 's/sandbox_image = .*/sandbox_image = \"mine\"/' \\\n" +
			"/etc/containerd/config.toml ;;\n core) echo 'maxPods: 300' >>/var/lib/kubelet/config.yaml ;;\nesac\n",
		"#!/bin/sh\ncat >>/etc/containerd/config.toml <<EOF\n[plugins.a.auth]\nEOF\nsystemctl disable kubelet\n",
		"#!/bin/sh\nsed -i 's#oom_score  = .*#oom_score  = -999#' /etc/containerd/config.toml\n",
		"#!/bin/sh\nnssm set kubelet start SERVICE_DISABLED\nnet start containerd\n",
		"[Service]\nUnsetEnvironment=\n",
		"#!/bin/sh\nMODE=strict\nLC_ALL=1 exec kubelet --mode=$MODE \"$@\" \"a #b\"\n",
	} {
		assert.Equal(t, content, masked(t, "/etc/file", content))
	}
	for name, content := range map[string]string{
		"/etc/fstab":                  "UUID=12-ab none swap sw 0 0\nLABEL=opt /opt xfs users,noauto,x-systemd.automount\n",
		"/etc/crio/crio.conf":         "[crio.api]\nlisten = '/run/my.sock'\nports = [1024]\nsize = 16384\n",
		"/etc/containerd/config.toml": "sandbox_image = \"pause@sha256:" + strings.Repeat("a1", 32) + "\"\n",
	} {
		assert.Equal(t, content, masked(t, name, content))
	}
}

func TestOfAKeyOnlyItsHeadingsAreKept(t *testing.T) {
	key := "Bag Attributes LEAK\n-----BEGIN EC PRIVATE KEY-----\nLEAK\n-----END EC PRIVATE KEY-----\n"
	assert.Equal(t, "-----BEGIN EC PRIVATE KEY-----\n", masked(t, "/etc/a.key", key))
}

func TestAScriptInUTF16IsMaskedAndStaysUTF16(t *testing.T) {
	script, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String("$password = 'LEAK'\nexit\n")
	require.NoError(t, err)
	got := []byte(masked(t, "/k/start.ps1", script))
	assert.True(t, text.IsUTF16(got))
	decoded, _ := text.Decode(got)
	assert.Equal(t, "$password = 'hidden1'\nexit\n", decoded)
}
