package provisioner

import (
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"strings"

	sdkconfig "github.com/hashicorp/packer-plugin-sdk/template/config"
	"github.com/hashicorp/packer-plugin-sdk/template/interpolate"
	"github.com/zclconf/go-cty/cty"
	ctyjson "github.com/zclconf/go-cty/cty/json"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/service/spec"
)

// merge flattens Packer's layers of settings into plain values. Only a legacy
// template is interpolated: in HCL, "{{" is text.
func merge(raws []any, data map[string]any) (map[string]any, error) {
	var legacy []any
	for _, raw := range raws {
		if _, isHCL := raw.(cty.Value); !isHCL {
			legacy = append(legacy, raw)
		}
	}
	placeholders, legacy := sdkconfig.DetectContextData(legacy...)
	context, err := sdkconfig.DetectContext(legacy...)
	if err != nil {
		return nil, err
	}
	context.Data = placeholders
	if data != nil {
		context.Data = data
	}
	values := map[string]any{}
	for _, raw := range raws {
		layer, err := plain(raw, context)
		if err != nil {
			return nil, err
		}
		if !holdsPlaceholders(layer) {
			maps.Copy(values, layer)
		}
	}
	maps.DeleteFunc(values, func(name string, _ any) bool { return isPackersOwn(name) })
	return values, nil
}

// holdsPlaceholders reports whether a layer is Packer's list of build variables, and not settings.
func holdsPlaceholders(layer map[string]any) bool {
	_, found := layer["PackerRunUUID"]
	return found
}

func isPackersOwn(name string) bool { return strings.HasPrefix(name, "packer_") }

// plain turns one layer into plain Go values.
func plain(raw any, context *interpolate.Context) (layer map[string]any, err error) {
	if value, isHCL := raw.(cty.Value); isHCL {
		// packer validate leaves data sources unknown.
		encoded, err := ctyjson.SimpleJSONValue{Value: cty.UnknownAsNull(value)}.MarshalJSON()
		if err != nil {
			return nil, err
		}
		err = json.Unmarshal(encoded, &layer)
		return layer, err
	}
	layer, _ = normalise(raw).(map[string]any)
	for name, value := range layer {
		if holdsPlaceholders(layer) || isPackersOwn(name) || value == nil {
			continue
		}
		if name == "kubeadm_config" {
			layer[name], err = renderPaths(value, context)
		} else {
			layer[name], err = interpolate.RenderInterface(value, context)
		}
		if err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
	}
	return layer, nil
}

// renderPaths leaves texts and objects alone. Their "{{" is cloud-init's, and Packer's error would quote their secrets.
func renderPaths(value any, context *interpolate.Context) (rendered any, err error) {
	switch value := value.(type) {
	case string:
		if strings.HasPrefix(value, "{{") && !strings.Contains(value, "\n") || spec.IsPath(value) {
			return interpolate.Render(value, context)
		}
	case []any:
		for i, item := range value {
			if value[i], err = renderPaths(item, context); err != nil {
				return nil, err
			}
		}
	}
	return value, nil
}

// normalise copies a value out of the types that Packer's RPC leaves it in.
func normalise(value any) any {
	switch value := value.(type) {
	case []byte:
		return string(value)
	case int64, uint64:
		return json.Number(fmt.Sprint(value))
	}
	switch collection := reflect.ValueOf(value); collection.Kind() {
	case reflect.Map:
		object := map[string]any{}
		for key, item := range collection.Seq2() {
			object[fmt.Sprint(normalise(key.Interface()))] = normalise(item.Interface())
		}
		return object
	case reflect.Slice:
		list := []any{}
		for _, item := range collection.Seq2() {
			list = append(list, normalise(item.Interface()))
		}
		return list
	}
	return value
}
