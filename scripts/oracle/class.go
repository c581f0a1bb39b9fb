package main

import (
	"context"
	"encoding/json"
	"errors"

	jsonpatch "github.com/evanphx/json-patch/v5"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	hooks "sigs.k8s.io/cluster-api/api/runtime/hooks/v1alpha1"
	"sigs.k8s.io/cluster-api/core/reconcilers/topology/cluster/patches/inline"
	"sigs.k8s.io/cluster-api/core/reconcilers/topology/cluster/patches/variables"
	"sigs.k8s.io/cluster-api/core/webhooks/admission"
)

// patchPools returns the spec of the patched template for each MachineDeployment of the Cluster.
func patchPools(classJSON, clusterJSON, template []byte) ([]any, error) {
	var class clusterv1.ClusterClass
	var cluster clusterv1.Cluster
	if err := errors.Join(json.Unmarshal(classJSON, &class), json.Unmarshal(clusterJSON, &cluster)); err != nil {
		return nil, err
	}
	ctx := context.Background()
	if _, err := new(admission.ClusterClass).ValidateCreate(ctx, &class); err != nil {
		return nil, err
	}
	defined := map[string]bool{}
	for _, variable := range class.Spec.Variables {
		defined[variable.Name] = true
		class.Status.Variables = append(class.Status.Variables, clusterv1.ClusterClassStatusVariable{
			Name: variable.Name,
			Definitions: []clusterv1.ClusterClassStatusVariableDefinition{
				{From: clusterv1.VariableDefinitionFromInline, Required: variable.Required, Schema: variable.Schema},
			},
		})
	}
	if errs := new(admission.Cluster).DefaultAndValidateVariables(ctx, &cluster, nil, &class); len(errs) > 0 {
		return nil, errs.ToAggregate()
	}
	global, err := variables.Global(cluster.Spec.Topology, &cluster, defined)
	if err != nil {
		return nil, err
	}
	var specs []any
	for _, pool := range cluster.Spec.Topology.Workers.MachineDeployments {
		var deployment clusterv1.MachineDeployment
		deployment.Spec.Replicas = pool.Replicas
		deployment.Spec.Template.Spec.Version = cluster.Spec.Topology.Version
		own, err := variables.MachineDeployment(&pool, &deployment, nil, nil, defined)
		if err != nil {
			return nil, err
		}
		spec, err := patchTemplate(class.Spec.Patches, template, global, own)
		if err != nil {
			return nil, err
		}
		specs = append(specs, spec)
	}
	return specs, nil
}

func patchTemplate(patches []clusterv1.ClusterClassPatch, template []byte, global, own []hooks.Variable) (any, error) {
	var object unstructured.Unstructured
	if err := object.UnmarshalJSON(template); err != nil {
		return nil, err
	}
	request := hooks.GeneratePatchesRequest{Variables: global, Items: []hooks.GeneratePatchesRequestItem{{
		HolderReference: hooks.HolderReference{
			Kind: "MachineDeployment", FieldPath: "spec.template.spec.bootstrap.configRef",
		},
		Object:    runtime.RawExtension{Object: &object},
		Variables: own,
	}}}
	for _, patch := range patches {
		response, err := inline.NewGenerator(&patch).Generate(context.Background(), nil, &request)
		if err != nil {
			return nil, err
		}
		for _, item := range response.Items {
			operations, err := jsonpatch.DecodePatch(item.Patch)
			if err != nil {
				return nil, err
			}
			if template, err = operations.Apply(template); err != nil {
				return nil, err
			}
		}
	}
	var patched struct{ Spec any }
	err := json.Unmarshal(template, &patched)
	return patched.Spec, err
}
