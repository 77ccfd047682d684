// Package recent is a bounded map, for caches and for what is remembered only to
// explain it later.
package recent

import "sync"

// A Map forgets its oldest key to make room. It is safe for concurrent use.
type Map[K comparable, V any] struct {
	mu     sync.RWMutex
	values map[K]V
	order  []K
	limit  int
}

// New returns a map of at most limit keys.
func New[K comparable, V any](limit int) *Map[K, V] { return &Map[K, V]{limit: limit} }

// Get returns the value of a key.
func (m *Map[K, V]) Get(key K) (value V, ok bool) {
	m.mu.RLock()
	defer m.mu.RUnlock()
	value, ok = m.values[key]
	return value, ok
}

// Put sets the value of a key. That makes no known key younger.
func (m *Map[K, V]) Put(key K, value V) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.values == nil {
		m.values = make(map[K]V)
	}
	if _, known := m.values[key]; !known {
		m.order = append(m.order, key)
	}
	m.values[key] = value
	if len(m.order) > m.limit {
		delete(m.values, m.order[0])
		m.order = m.order[1:]
	}
}

// All yields the entries, the oldest first. The loop must not use the map.
func (m *Map[K, V]) All(yield func(K, V) bool) {
	m.mu.RLock()
	defer m.mu.RUnlock()
	for _, key := range m.order {
		if !yield(key, m.values[key]) {
			return
		}
	}
}
