//go:build !linux

package cardstore

import bolt "go.etcd.io/bbolt"

// releasePages leaves the pages for the system to reclaim.
func releasePages(*bolt.Tx) error { return nil }
