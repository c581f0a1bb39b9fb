// Package flags understands kubelet's command line. It has three parts.
//
// The flags file: ParseFile and Format read and write kubeadm-flags.env, and Split cuts its value into arguments.
//
// Arguments: Parse groups them into flags, and Meaning applies kubelet's rules for repeated flags.
//
// Traced words: a Word is an argument with the file and line that it came from.
package flags
