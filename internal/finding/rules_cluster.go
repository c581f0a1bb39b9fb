package finding

// TemplateMissing is the rule about references between the objects of an input.
var TemplateMissing = templateTopic.add(Rule{
	Code: "template-missing", Level: Warning,
	Title: "An object names a template or a class that is not in the input",
	Doc: "A Cluster, a pool or a ClusterClass refers to a Kubeadm object or a ClusterClass that the input does not " +
		"have. If the name is wrong, no machine ever boots; otherwise those machines are not checked. Correct the " +
		"name, or add the file to `kubeadm_config`.",
})
