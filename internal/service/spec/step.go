package spec

// Step is what Packer or Ansible asks of the agent in a run whose templates or profile are on the build host.
// It is empty in any other run.
type Step string

// The steps.
const (
	// Describe does the operation, and hands over the profile and the findings. It leaves an install's journal open.
	Describe Step = "describe"
	// Keep commits that journal, and Undo rolls it back.
	Keep Step = "keep"
	Undo Step = "undo"
)

// StepOption carries the Step to the agent. Users never set it.
const StepOption = "_kubeletsvc_step"

// HostOptions are the options that Packer and Ansible never send to a guest.
var HostOptions = []string{"kubeadm_config", "kubeadm_config_names", "profile_file", "report_file"}
