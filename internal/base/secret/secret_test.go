package secret

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestCredentialsAreHidden(t *testing.T) {
	// In each text, <> marks what must be hidden.
	for _, marked := range []string{
		"--manifest-url-header=<Authorization:hunter2> --v=2",
		"--manifest_url_headers <A: Bearer hunter2>",
		`Environment="A=--manifest-url-header=<A: Bearer -hunter2>"`,
		`kubelet "--manifest-url-header=<A: Bearer hunter2>" $KUBELET_KUBEADM_ARGS`,
		"kubelet --manifest-url-header='<A:hunter2>' \\\n  $ARGS",
		`["--manifest-url-header=<A:hunter2>", "--v=2"]`,
		"staticPodURLHeader: {<A: [hunter2]>}\nport: 1",
		`{"staticPodURLHeader": {<"A": ["}hunter2"]>}, "port": 1}`,
		"staticPodURLHeader:\n  <A:\n  - hunter2>\nport: 1",
		"https://user:<hunter2>@host/x?<t=hunter2>.",
		"https://<hunter2>@host",
		"HTTP_PROXY=http://user:<a/b@hunter2>@proxy:3128",
		"https_proxy=user:<hunter2>@proxy:3128",
		`export AWS_SECRET_ACCESS_KEY="<a hunter2>"; DB_PASS=<hunter2>`,
		`Environment="API_TOKEN=<hunter2>" "V=2"`,
		"password = '<hunter2>'",
		`{"aadClientSecret": "<hunter2>", "auth": "<hunter2>"}`,
		"user:\n  token: <hunter2>\n  client-key-data: <hunter2>\n",
		"kubeadm join --token <hunter2> --v 2",
		"--node-ip=$(curl -u <user:hunter2> -H 'X-Api-Key: <hunter2>' host)",
		"curl -H 'Authorization: Bearer <hunter2>'",
		"-----BEGIN EC PRIVATE KEY-----\n<hunter2\nhunter2>\n-----END EC PRIVATE KEY-----\n",
	} {
		text := strings.NewReplacer("<", "", ">", "").Replace(marked)
		want := marked
		for strings.Contains(want, "<") {
			before, rest, _ := strings.Cut(want, "<")
			_, after, _ := strings.Cut(rest, ">")
			want = before + Hidden + after
		}
		assert.Equal(t, want, Hide(text))
		assert.Equal(t, want, Hide(want), "hiding twice changes nothing")
		inFile := HideInFile(text)
		assert.NotContains(t, inFile, "hunter2")
		for _, syntax := range []string{"\n", `"`, "'", ":", " ", "$", "\\"} {
			assert.Equal(t, strings.Count(text, syntax), strings.Count(inFile, syntax), "%q in %s", syntax, inFile)
		}
	}
}

func TestOrdinarySettingsAreLeftAlone(t *testing.T) {
	for _, text := range []string{
		"--provider-id=aws:///zone/i-1 --container-runtime-endpoint=unix:///run/containerd/containerd.sock",
		"--pod-infra-container-image=registry.example:5000/pause:3.10@sha256:00",
		"--feature-gates=CSINodeExpandSecret=true,A=false --authentication-token-webhook=true",
		"--image-credential-provider-config=a.yaml --tls-private-key-file=a.key --anonymous-auth=false",
		"GOOGLE_APPLICATION_CREDENTIALS=/etc/gcp.json TOKEN=$TOKEN A_TOKEN=$(cat x) EMPTY_TOKEN= B=1",
		"configMapAndSecretChangeDetectionStrategy: Watch\nstaticPodURLHeader: {}\nport: 1",
		"It comes from a Secret: look there. Set the token to a new one.",
		"HTTP_PROXY=http://proxy:3128 $(uname -p) $(date -u +%s)",
	} {
		assert.Equal(t, text, Hide(text))
		assert.Equal(t, text, HideInFile(text))
	}
}

func TestAmong(t *testing.T) {
	args := []string{
		"stray", "--manifest-url-header=A:", "Bearer", "", "--x1", "--v=2", "other", "--manifest-url-header=B:c",
	}
	assert.Equal(t, []string{"Bearer", "--x1", "B:c"}, Among(args))
}

func TestAmongFindsWhatIsNoArgumentOfKubelet(t *testing.T) {
	args := strings.Fields("--token abc --node-labels ROLE=web --v=2 LICENCE=xyz ARGS=--v=2 DIR=/var max-pods=9")
	assert.Equal(t, []string{"abc", "LICENCE=xyz"}, Among(args))
}
