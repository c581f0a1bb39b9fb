package engine

import (
	"context"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/judge"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/start"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/template/join"
)

// Templates are what machines will boot with, besides the image.
type Templates interface {
	// Judge adds their joins to the judgement of an image. It runs before an install is committed.
	Judge(ctx context.Context, image *start.Start, judged judge.Judgement) (judge.Judgement, error)
}

// readTemplates comes before any change, so that bad input leaves the target alone.
func (r *run) readTemplates() (err error) {
	switch {
	case !r.Spec.KubeadmConfig.IsSet():
	case r.ReadTemplates == nil:
		r.templates, err = join.Read(r.Spec, r.w.OS, r.Stdin)
	default:
		r.templates, err = r.ReadTemplates(r.Spec, r.w.OS, r.Stdin)
	}
	return err
}
