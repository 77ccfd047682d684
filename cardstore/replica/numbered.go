package replica

import (
	"cmp"
	"iter"
	"slices"
)

// numbered is values by small numbers, which are used again. Number zero stands for none.
type numbered[T any] struct {
	values []T
	free   []uint32
}

func (n *numbered[T]) add(value T) uint32 {
	if last := len(n.free) - 1; last >= 0 {
		number := n.free[last]
		n.values[number], n.free = value, n.free[:last]
		return number
	}
	n.values = Resized(n.values, max(1, len(n.values))+1)
	n.values[len(n.values)-1] = value
	return uint32(len(n.values) - 1)
}

func (n *numbered[T]) remove(number uint32) {
	var zero T
	n.values[number], n.free = zero, append(n.free, number)
}

// findFree follows the loading of values.
func (n *numbered[T]) findFree(isFree func(*T) bool) {
	for number := len(n.values) - 1; number > 0; number-- {
		if isFree(&n.values[number]) {
			n.free = append(n.free, uint32(number))
		}
	}
}

// shrink gives up the free numbers past the last one in use, and has the lowest of the
// others used first.
func (n *numbered[T]) shrink() {
	slices.SortFunc(n.free, func(a, b uint32) int { return cmp.Compare(b, a) })
	size := len(n.values)
	for len(n.free) > 0 && int(n.free[0]) == size-1 {
		size, n.free = size-1, n.free[1:]
	}
	n.values, n.free = Resized(n.values, size), slices.Clone(n.free)
}

// Resized gives values by number a new length, and frees their memory once most is spare.
func Resized[T any](values []T, length int) []T {
	switch {
	case length > len(values):
		return append(values, make([]T, length-len(values))...)
	case 2*length < cap(values) && length < len(values):
		return slices.Clone(values[:length])
	}
	return values[:length]
}

// zeroed is make, for values that will be read before they are written. In fresh memory that
// order costs two page faults, and writing first costs one.
func zeroed[T any](length int) []T {
	values := make([]T, length)
	var zero T
	// A write to each page. The collector could not interrupt a clear, and would spin.
	for i := 0; i < length; i += 16 {
		values[i] = zero
	}
	return values
}

func (n *numbered[T]) len() int { return max(0, len(n.values)-1) - len(n.free) }

// A hashIndex finds numbers by a hash of their values, with linear probing. Unlike a map it
// keeps no copy of the keys, and takes several numbers with one hash.
type hashIndex struct {
	cells []cell // a power of two of them
	used  int
}

type cell struct{ hash, number uint32 }

// find yields the numbers that were added with a hash. The caller compares their values.
func (x *hashIndex) find(hash uint32) iter.Seq[uint32] {
	return func(yield func(uint32) bool) {
		if x.used == 0 {
			return
		}
		mask := uint32(len(x.cells) - 1)
		for at := hash & mask; x.cells[at].number != 0; at = (at + 1) & mask {
			if x.cells[at].hash == hash && !yield(x.cells[at].number) {
				return
			}
		}
	}
}

// resize makes room for that many numbers in all, and for no more than twice as many.
func (x *hashIndex) resize(count int) {
	size := 8
	for 5*count > 4*size {
		size *= 2
	}
	if old := x.cells; size != len(old) {
		x.cells = zeroed[cell](size)
		for _, c := range old {
			if c.number != 0 {
				x.place(c)
			}
		}
	}
}

func (x *hashIndex) add(hash, number uint32) {
	if x.used++; 5*x.used > 4*len(x.cells) {
		x.resize(x.used)
	}
	x.place(cell{hash, number})
}

func (x *hashIndex) place(c cell) {
	mask := uint32(len(x.cells) - 1)
	at := c.hash & mask
	for x.cells[at].number != 0 {
		at = (at + 1) & mask
	}
	x.cells[at] = c
}

// remove closes the gap that it leaves, so that no search stops there too soon.
func (x *hashIndex) remove(hash, number uint32) {
	mask := uint32(len(x.cells) - 1)
	gap := hash & mask
	for x.cells[gap].number != number {
		gap = (gap + 1) & mask
	}
	for at := (gap + 1) & mask; x.cells[at].number != 0; at = (at + 1) & mask {
		if home := x.cells[at].hash & mask; (at-home)&mask >= (at-gap)&mask {
			x.cells[gap], gap = x.cells[at], at
		}
	}
	x.cells[gap] = cell{}
	x.used--
}
