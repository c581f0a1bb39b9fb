package finding

// The rules about what cloud-init and Ignition make of a template.
var (
	ScriptMissing = templateTopic.add(Rule{
		Code: "script-missing", Level: Warning,
		Title: "A command runs a script that is not there",
		Doc: "Neither the image nor the template has the script, or it is not executable, so the command does " +
			"nothing. Add the script to `files` with `permissions: \"0755\"`, or remove the command.",
	})
	FileHidden = templateTopic.add(Rule{
		Code: "file-hidden", Level: Warning,
		Title: "A mount hides a file of the template",
		Doc: "The template's files are written before its `mounts` are mounted, so nothing sees a file that is below " +
			"a mount point. Write it to another folder, and copy it in `preKubeadmCommands`.",
	})
	JinjaUnrendered = templateTopic.add(Rule{
		Code: "jinja-unrendered", Level: Error,
		Title: "Ignition does not fill in cloud-init's values",
		Doc: "With `format: ignition`, a value such as `{{ ds.meta_data.hostname }}` stays as it is written. It is an " +
			"error in the node's name, which kubeadm then refuses. Use a variable of the machine's metadata, and " +
			"fill it in with `envsubst`.",
	})
	BootAgentMissing = templateTopic.add(Rule{
		Code: "boot-agent-missing", Level: Warning,
		Title: "The image has nothing that reads the template's format",
		Doc: "A cloud-config needs cloud-init, or Cloudbase-Init on Windows, and `format: ignition` needs Ignition. " +
			"Without it kubeadm never runs, unless the provider runs the commands itself. Change `format`, or add " +
			"the agent to the image.",
	})
)
