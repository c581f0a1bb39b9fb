package lazy

import "sync"

// Memo returns a function that remembers the recent results of a pure one. The pools of a template have most of their
// files in common, and each would otherwise parse them anew. Callers must not change a result.
func Memo[Key comparable, Result any](compute func(Key) Result) func(Key) Result {
	const mostResults = 64
	var lock sync.Mutex
	results := map[Key]Result{}
	return func(key Key) Result {
		lock.Lock()
		defer lock.Unlock()
		result, isKnown := results[key]
		if !isKnown {
			if len(results) == mostResults {
				clear(results)
			}
			result = compute(key)
			results[key] = result
		}
		return result
	}
}
