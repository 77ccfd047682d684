package forward

// A table keeps the limit keys that were put last, and at most as many more.
type table[K comparable, V any] struct {
	limit      int
	young, old map[K]V
}

func (t *table[K, V]) get(key K) (value V, ok bool) {
	if value, ok = t.young[key]; !ok {
		value, ok = t.old[key]
	}
	return value, ok
}

func (t *table[K, V]) put(key K, value V) {
	if t.young == nil || len(t.young) >= t.limit {
		t.young, t.old = make(map[K]V), t.young
	}
	t.young[key] = value
	delete(t.old, key)
}

func (t *table[K, V]) remove(key K) {
	delete(t.young, key)
	delete(t.old, key)
}

// values yields in no order.
func (t *table[K, V]) values(yield func(V) bool) {
	for _, generation := range [...]map[K]V{t.young, t.old} {
		for _, value := range generation {
			if !yield(value) {
				return
			}
		}
	}
}
