package provisioner

import (
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/hashicorp/hcl/v2/hcldec"
	packersdk "github.com/hashicorp/packer-plugin-sdk/packer"
	"github.com/zclconf/go-cty/cty"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/engine"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/front/host"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/service/spec"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/template/manifest"
	"github.com/kubeletsvc/packer-plugin-kubelet/provisioner/payload"
)

// config is a provisioner block: the guest program's options, and how to get it there.
// The tags, and the comments above them, are for packer-sdc.
type config struct {
	// request has the options as they were written too, because the guest decodes them again.
	request engine.Request

	// Your own build of `kubeletsvc` on the build host, such as a signed one.
	guestBinary string `mapstructure:"guest_binary"`
	// Where the program is uploaded: by default `/tmp` or `C:\Windows\Temp`.
	stagingDirectory string `mapstructure:"staging_directory"`
	// The password for sudo: by default the SSH password.
	sudoPassword string `mapstructure:"sudo_password"`
	// The time limit for the whole provisioner: by default 30.
	timeoutMinutes int `mapstructure:"timeout_minutes"`
	// Whether to use sudo. If this is not set, sudo is used when the work needs it.
	useSudo *bool `mapstructure:"use_sudo"`

	// stream is nil unless the user stated the WinRM channel's settings.
	stream *channel
}

func (c *config) options(useSudo *bool, ch *channel) []spec.Option {
	return []spec.Option{
		{Name: "guest_binary", Value: spec.Text(&c.guestBinary)},
		{Name: "staging_directory", Value: spec.AbsolutePath(&c.stagingDirectory)},
		{Name: "use_sudo", Value: spec.Bool(useSudo)},
		{Name: "sudo_password", Value: spec.Text(&c.sudoPassword)},
		{Name: "timeout_minutes", Value: spec.Int(&c.timeoutMinutes, 1, 24*60)},
		{Name: "winrm_use_ssl", Value: spec.Bool(&ch.useSSL)},
		{Name: "winrm_use_ntlm", Value: spec.Bool(&ch.useNTLM)},
		{Name: "winrm_insecure", Value: spec.Bool(&ch.insecure)},
		{Name: "winrm_no_proxy", Value: spec.Bool(&ch.noProxy)},
	}
}

// program returns the guest program for a platform such as "linux/amd64".
func (c *config) program(platform string) (*payload.Program, error) {
	if c.guestBinary != "" {
		return payload.FromFile(c.guestBinary)
	}
	return payload.Embedded(platform)
}

// hclTypes takes booleans and numbers as strings, which HCL converts them to, so
// that our own validation sees every mistake and can report them all at once.
var hclTypes = map[spec.Shape]cty.Type{
	spec.Scalar:   cty.String,
	spec.Switch:   cty.String,
	spec.Repeated: cty.String,
	spec.List:     cty.List(cty.String),
	spec.Mapping:  cty.Map(cty.String),
}

func hclSpec(operation spec.Operation, own ...spec.Option) hcldec.ObjectSpec {
	object := hcldec.ObjectSpec{}
	for _, option := range append(new(spec.Spec).Options(operation, nil), own...) {
		object[option.Name] = &hcldec.AttrSpec{Name: option.Name, Type: hclTypes[option.Shape]}
	}
	return object
}

// readBlock reads the layers that Packer passed for a block. data fills in a legacy template's build variables.
// It refuses bad templates too, before any machine is started.
func readBlock(operation spec.Operation, raws []any, data map[string]any, own ...spec.Option) (engine.Request, error) {
	values, err := merge(raws, data)
	if err != nil {
		return engine.Request{}, err
	}
	unreadable := inlineHostFiles(values)
	request, invalid := engine.NewRequest(operation, values, own...)
	request, err = host.Prepare(request, manifest.Load)
	return request, errors.Join(unreadable, invalid, err)
}

// decode reads a provisioner's block.
func decode(operation spec.Operation, raws []any, data map[string]any) (*config, error) {
	c := &config{timeoutMinutes: 30}
	var useSudo bool
	// We cannot see whether the source has winrm_no_proxy, so the password goes to no proxy unless the user says so.
	ch := channel{noProxy: true}
	own := c.options(&useSudo, &ch)
	request, err := readBlock(operation, raws, data, own...)
	problems := []error{err}

	stated := func(name string) bool { return !spec.IsEmpty(request.Options[name]) }
	if stated("use_sudo") {
		c.useSudo = &useSudo
	}
	if stated("winrm_use_ssl") && stated("winrm_use_ntlm") {
		c.stream = &ch
	} else if stated("winrm_use_ssl") || stated("winrm_use_ntlm") || stated("winrm_insecure") {
		problems = append(problems, errors.New("winrm_use_ssl, winrm_use_ntlm: "+
			"the fast upload never guesses its channel; state both, as the source block has them"))
	}
	if c.sudoPassword != "" {
		packersdk.LogSecretFilter.Set(c.sudoPassword)
	}
	if c.guestBinary != "" && len(regularFiles([]string{c.guestBinary})) == 0 {
		problems = append(problems, fmt.Errorf("guest_binary: there is no file at %s on the build host", c.guestBinary))
	}
	if strings.ContainsAny(c.stagingDirectory, "$`") {
		problems = append(problems,
			errors.New("staging_directory: a chroot builder's shell would expand its $ or `; choose another folder"))
	}
	for _, option := range own {
		delete(request.Options, option.Name)
	}
	c.request = request
	return c, withoutSecrets(errors.Join(problems...))
}

// inlineHostFiles replaces a configuration's path with its text, if the build host has the file.
func inlineHostFiles(values map[string]any) error {
	reportFile, _ := values["report_file"].(string)
	var problems []error
	for _, name := range []string{"kubelet_config", "expected_config"} {
		path, _ := values[name].(string)
		if _, err := os.Stat(path); err != nil || !spec.IsPath(path) {
			continue
		}
		if spec.CheckReportFile(reportFile, map[string]any{name: path}) != nil {
			continue // The path stays, so that the options are refused with this as the cause.
		}
		content, err := spec.ReadText(path)
		if err != nil {
			problems = append(problems, fmt.Errorf("%s: %s: %w", name, path, err))
		}
		// The line break keeps a one-line text from being taken for a path.
		values[name] = content + "\n"
	}
	return errors.Join(problems...)
}
