package kubeadm

import (
	"slices"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/yamltree"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/template/placeholder"
)

var registrationFields = []string{
	"name", "criSocket", "taints", "kubeletExtraArgs", "ignorePreflightErrors", "imagePullPolicy", "imagePullSerial",
}

// noteIgnoredFields finds the settings for kubelet that are misspelt or misplaced. The prediction lacks them, as the
// machine would, and without a note it would look sound.
func (o *Object) noteIgnoredFields() {
	var inPlace []*yamltree.Node
	for _, section := range []string{"initConfiguration", "joinConfiguration"} {
		registration := o.spec.Get(section, "nodeRegistration")
		inPlace = append(inPlace, registration.Get("kubeletExtraArgs"))
		for _, name := range registration.Keys() {
			if !slices.Contains(registrationFields, name) && !placeholder.In(name) {
				o.notes.add(FieldIgnored, registration.At(name), "nodeRegistration has no field %s.", name)
				break
			}
		}
	}
	_, misplaced := o.written.FirstField(func(key string, field *yamltree.Node) bool {
		return key == "kubeletExtraArgs" && !slices.Contains(inPlace, field)
	})
	if misplaced != nil {
		o.notes.add(FieldIgnored, misplaced.Origin, "kubeletExtraArgs is not read here. "+
			"It belongs in the nodeRegistration of a joinConfiguration or an initConfiguration.")
	}
	forInit := inPlace[0]
	forJoin := inPlace[1]
	if o.Roles[0] == Worker && !forInit.Is(yamltree.Null) && forJoin.Is(yamltree.Null) {
		o.notes.add(FieldIgnored, forInit.Origin,
			"A worker does not read initConfiguration, so it needs these kubeletExtraArgs in joinConfiguration.")
	}
}
