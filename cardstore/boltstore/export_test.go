package boltstore

// KeepAside takes the step that comes before a successor takes the path.
func (db *DB) KeepAside() error { return db.keepAside() }
