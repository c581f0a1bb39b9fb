// Package version holds the release number that the plugin, the collection and
// the guest program share.
package version

// Number is read by the GNUmakefile too. A release sets it from its tag, through the linker.
var Number = "0.1.0"

// Program is the guest program's name, and is in the name or the text of every file that is wholly ours.
const Program = "kubeletsvc"

// Signature is in every build of the guest program, which is how one copy
// recognises another on disk.
const Signature = "kubeletsvc-guest-program"
