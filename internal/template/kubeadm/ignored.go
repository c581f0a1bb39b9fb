package kubeadm

import "slices"

var registrationFields = []string{
	"name", "criSocket", "taints", "kubeletExtraArgs", "ignorePreflightErrors", "imagePullPolicy", "imagePullSerial",
}

// noteIgnoredFields finds the settings for kubelet that are misspelt or misplaced. The prediction lacks them, as the
// machine would, and without a note it would look sound.
func (o *Object) noteIgnoredFields() {
	var inPlace []*value
	for _, section := range []string{"initConfiguration", "joinConfiguration"} {
		registration := o.spec.get(section, "nodeRegistration")
		inPlace = append(inPlace, registration.get("kubeletExtraArgs"))
		for _, name := range registration.keys() {
			if !slices.Contains(registrationFields, name) && !HasUnknown(name) {
				o.notes.add(FieldIgnored, registration.at(name), "nodeRegistration has no field %s.", name)
				break
			}
		}
	}
	for _, arguments := range o.written.findAll("kubeletExtraArgs") {
		if !slices.Contains(inPlace, arguments) {
			o.notes.add(FieldIgnored, arguments.origin, "kubeletExtraArgs is not read here. "+
				"It belongs in the nodeRegistration of a joinConfiguration or an initConfiguration.")
			break
		}
	}
	forInit := inPlace[0]
	forJoin := inPlace[1]
	if o.Roles[0] == Worker && !forInit.is(null) && forJoin.is(null) {
		o.notes.add(FieldIgnored, forInit.origin,
			"A worker does not read initConfiguration, so it needs these kubeletExtraArgs in joinConfiguration.")
	}
}
