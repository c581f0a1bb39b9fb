package main

import (
	"context"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"
	crdv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/cel"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/defaulting"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/listtype"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/pruning"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/validation"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/validation/field"
	limits "k8s.io/apiserver/pkg/apis/cel"
	"sigs.k8s.io/cluster-api/api/bootstrap/kubeadm/v1beta1"
	"sigs.k8s.io/cluster-api/api/bootstrap/kubeadm/v1beta2"
	"sigs.k8s.io/cluster-api/bootstrap/kubeadm/webhooks/admission"
	"sigs.k8s.io/yaml"
)

// admitter has what the API server makes of one version of the CRD.
type admitter struct {
	structure *schema.Structural
	validator validation.SchemaValidator
	rules     *cel.Validator
}

func readCRD() (map[string]admitter, error) {
	module, err := exec.Command("go", "list", "-m", "-f", "{{.Dir}}", "sigs.k8s.io/cluster-api").Output()
	if err != nil {
		return nil, err
	}
	content, err := os.ReadFile(filepath.Join(strings.TrimSpace(string(module)),
		"bootstrap/kubeadm/config/crd/bases/bootstrap.cluster.x-k8s.io_kubeadmconfigs.yaml"))
	if err != nil {
		return nil, err
	}
	var crd crdv1.CustomResourceDefinition
	if err := yaml.Unmarshal(content, &crd); err != nil {
		return nil, err
	}
	admitters := map[string]admitter{}
	for _, version := range crd.Spec.Versions {
		var a admitter
		var props apiextensions.JSONSchemaProps
		written := version.Schema.OpenAPIV3Schema
		if err := crdv1.Convert_v1_JSONSchemaProps_To_apiextensions_JSONSchemaProps(written, &props, nil); err != nil {
			return nil, err
		}
		if a.structure, err = schema.NewStructural(&props); err != nil {
			return nil, err
		}
		if a.validator, _, err = validation.NewSchemaValidator(&props); err != nil {
			return nil, err
		}
		a.rules = cel.NewValidator(a.structure, true, limits.PerCallLimit)
		admitters[crd.Spec.Group+"/"+version.Name] = a
	}
	return admitters, nil
}

// admit puts a KubeadmConfig through the API server's strict validation, and then through the webhook.
func admit(admitters map[string]admitter, content []byte) error {
	var object unstructured.Unstructured
	if err := object.UnmarshalJSON(content); err != nil {
		return err
	}
	a := admitters[object.GetAPIVersion()]
	unknown := pruning.PruneWithOptions(object.Object, a.structure, true,
		schema.UnknownFieldPathOptions{TrackUnknownFieldPaths: true})
	if len(unknown) > 0 {
		return field.Forbidden(field.NewPath(unknown[0]), "unknown field")
	}
	defaulting.PruneNonNullableNullsWithoutDefaults(object.Object, a.structure)
	defaulting.Default(object.Object, a.structure)
	broken, _ := a.rules.Validate(context.Background(), nil, a.structure, object.Object, nil, limits.RuntimeCELCostBudget)
	broken = slices.Concat(validation.ValidateCustomResource(nil, object.Object, a.validator),
		listtype.ValidateListSetsAndMaps(nil, a.structure, object.Object), broken)
	if len(broken) > 0 {
		return broken.ToAggregate()
	}
	config, err := decodeConfig(content, object.GetAPIVersion())
	if err != nil {
		return err
	}
	return admission.Validate(&config.Spec, false, field.NewPath("spec")).ToAggregate()
}

func decodeConfig(content []byte, apiVersion string) (*v1beta2.KubeadmConfig, error) {
	var config v1beta2.KubeadmConfig
	if apiVersion == v1beta2.GroupVersion.String() {
		return &config, json.Unmarshal(content, &config)
	}
	var old v1beta1.KubeadmConfig
	if err := json.Unmarshal(content, &old); err != nil {
		return nil, err
	}
	return &config, v1beta1.Convert_v1beta1_KubeadmConfigSpec_To_v1beta2_KubeadmConfigSpec(&old.Spec, &config.Spec, nil)
}
