package ard

const (
	defaultPageSize = 10
	maxPageSize     = 100
	// maxFilterValues bounds the values of one filter key.
	maxFilterValues = 64

	// The schema allows an entry this many representative queries, or none.
	minQueries = 2
	maxQueries = 5
)
