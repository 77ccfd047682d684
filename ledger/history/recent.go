package history

// A recent is a map that forgets what has not been put for longest. It keeps two
// generations, and drops the older when the newer has reached its budget.
type recent[K comparable, V any] struct {
	budget, spent int
	newer, older  map[K]V
	// forgetful is set once something may have been dropped.
	forgetful bool
}

func (r *recent[K, V]) get(key K) (V, bool) {
	if value, ok := r.newer[key]; ok {
		return value, true
	}
	value, ok := r.older[key]
	return value, ok
}

func (r *recent[K, V]) put(key K, value V, cost int) {
	if r.newer == nil || r.spent >= r.budget {
		r.forgetful = r.older != nil
		r.newer, r.older, r.spent = make(map[K]V), r.newer, 0
	}
	if _, ok := r.newer[key]; !ok {
		r.spent += cost
	}
	r.newer[key] = value
}
