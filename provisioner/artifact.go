package provisioner

import (
	"net"
	"reflect"
	"strings"

	packersdk "github.com/hashicorp/packer-plugin-sdk/packer"
	"github.com/hashicorp/packer-plugin-sdk/rpc"
)

// protectFromDestroy keeps the next post-processor of a chain from destroying the builder's artifact.
//
// Packer keeps that artifact until every chain has run, but only protects it from the first step of each. When we
// are that step, compress would take it for a temporary of ours, and delete the disk under the other chains.
// What an earlier post-processor made is left to the next one, as it would be without us.
//
// The artifact is a client that calls Packer. The SDK closes its connection unless PostProcess returns that very
// value, so a wrapper could not answer State, which vagrant and others need. The value is changed in place instead.
func protectFromDestroy(artifact packersdk.Artifact) error {
	if strings.Contains(artifact.BuilderId(), "post-processor") {
		return nil
	}
	handle := reflect.ValueOf(artifact).Elem()
	original := reflect.New(handle.Type())
	original.Elem().Set(handle)
	protected, err := asClient(indestructible{original.Interface().(packersdk.Artifact)})
	if err != nil {
		return err
	}
	handle.Set(reflect.ValueOf(protected).Elem())
	return nil
}

type indestructible struct{ packersdk.Artifact }

func (indestructible) Destroy() error { return nil }

// asClient serves an artifact for as long as this process lives, and returns the SDK's client for it.
func asClient(artifact packersdk.Artifact) (packersdk.Artifact, error) {
	serverEnd, clientEnd := net.Pipe()
	server, err := rpc.NewServer(serverEnd)
	if err != nil {
		return nil, err
	}
	if err := server.RegisterArtifact(artifact); err != nil {
		return nil, err
	}
	go server.Serve()
	client, err := rpc.NewClient(clientEnd)
	if err != nil {
		return nil, err
	}
	return client.Artifact(), nil
}
