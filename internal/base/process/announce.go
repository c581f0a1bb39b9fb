package process

import "context"

type listenerKey struct{}

// WithListener returns a context under which each command is told to listen before it is run.
func WithListener(ctx context.Context, listen func(command []string)) context.Context {
	return context.WithValue(ctx, listenerKey{}, listen)
}

// Announce tells the context's listener, if it has one, that a command is about to run.
func Announce(ctx context.Context, command ...string) {
	if listen, hasListener := ctx.Value(listenerKey{}).(func([]string)); hasListener {
		listen(command)
	}
}
