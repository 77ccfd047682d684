package boltstore

// KeepAside takes the step that comes before a successor takes the path.
func (db *DB) KeepAside(link func(from, to string) error) error { return db.keepAside(link) }
