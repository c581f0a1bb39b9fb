package finding

// NotCollected is the rule about a profile's limits.
var NotCollected = templateTopic.add(Rule{
	Code: "not-collected", Level: Warning,
	Title: "The profile lacks something that a pool depends on",
	Doc: "A profile holds only a part of its image, and this pool needs another, such as the text of a script that " +
		"it runs. That is never taken for absent or for sound, so the pool's verdict is `unknown`. Check the pool " +
		"against the disk, or with the full program in the guest, or have the template write the file.",
})
