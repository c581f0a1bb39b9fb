package ask

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestLastComplaint(t *testing.T) {
	const failed = `E0101 00:00:00.000000 7 run.go:72] "command failed" err=`
	const info = "I0101 00:00:00.000000 7 server.go:1] \"Kubelet version\"\n"
	const ordinary = "E0101 00:00:00.000000 7 kubelet.go:1] \"Failed to start ContainerManager\"\n"
	for name, c := range map[string]struct{ log, want string }{
		"an empty log":           {"", ""},
		"no error":               {info, ""},
		"the last of two":        {failed + "\"old\"\n" + info + failed + "\"new\"\n", "new"},
		"a start that has begun": {failed + "\"swap is on\"\n" + info, "swap is on"},
		"Windows' line ends":     {failed + "\"swap is on\"\r\n", "swap is on"},
		"several lines":          {failed + "<\n\tone\n\ttwo\n >\n", "one two"},
		"a JSON log":             {`{"ts":1,"msg":"command failed","err":"swap is on"}`, "swap is on"},
		"a flag":                 {"Error: unknown flag: --old\nUsage:\n", "unknown flag: --old"},
		"a panic":                {"panic: nil map\n\ngoroutine 1 [running]:\n", "panic: nil map"},
		"an ordinary error line": {failed + "\"old\"\n" + ordinary, `"Failed to start ContainerManager"`},
		"the launcher":           {"kubeletsvc: waiting for the flags file\n", "waiting for the flags file"},
	} {
		assert.Equal(t, c.want, LastComplaint(c.log), name)
	}
}
