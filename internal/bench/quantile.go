package main

import (
	"cmp"
	"math"
	"slices"
)

// quantile is the lowest sample that the fraction q of the samples do not exceed.
func quantile[T cmp.Ordered](samples []T, q float64) T {
	rank := int(math.Ceil(q * float64(len(samples))))
	return slices.Sorted(slices.Values(samples))[max(rank, 1)-1]
}
