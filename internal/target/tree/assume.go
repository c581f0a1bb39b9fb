package tree

import "errors"

// MakeRoom lets an overlay write a file at a path that its profile does not describe, such as /root/setup.sh.
// It does nothing to any other path or tree.
func (w *Writer) MakeRoom(name string) {
	w.assume(name, func(layer *overlay, resolved string) { layer.changes[layer.style.Key(resolved)] = nil })
}

// AssumeFolder is MakeRoom for a folder. Whatever else the folder holds is still not collected.
func (w *Writer) AssumeFolder(name string) {
	w.assume(name, func(layer *overlay, resolved string) { _ = layer.Mkdir(resolved, 0o755) })
}

func (w *Writer) assume(name string, place func(layer *overlay, resolved string)) {
	layer, isOverlay := w.sink.(*overlay)
	if _, err := w.files.Lstat(name); !isOverlay || !errors.Is(err, ErrNotCollected) {
		return
	}
	if folder := w.files.Dir(name); !w.files.Equal(folder, name) {
		w.AssumeFolder(folder)
	}
	if resolved, err := w.files.ResolveParent(name); err == nil {
		place(layer, resolved)
	}
}
