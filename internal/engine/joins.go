package engine

import (
	"context"
	"errors"
	"fmt"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/judge"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/start"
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
		return nil
	case r.Templates == nil:
		return errors.New("kubeadm_config: kubeletsvc-agent does not read templates; use the full program, kubeletsvc, " +
			"here, or set profile_file here and run kubeletsvc verify --root PROFILE --kubeadm-config TEMPLATE elsewhere")
	}
	if r.templates, err = r.Templates(r.w.OS); err != nil {
		return fmt.Errorf("kubeadm_config: %w", err)
	}
	return nil
}

func (r *run) judgeTemplates(ctx context.Context, image *start.Start) (err error) {
	// What the image's own checks missed in a profile must not be blamed on the first pool.
	r.blindSpots = append(r.blindSpots, notCollected(image.Target)...)
	if r.templates != nil {
		r.judged, err = r.templates.Judge(ctx, image, r.judged)
	}
	return err
}
