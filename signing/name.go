package signing

// SPIFFEID is the name that an identity's certificate gives it in this fleet.
func (f *Fleet) SPIFFEID(id *Identity) string {
	return spiffeID{fleet: f.name, namespace: id.Namespace, label: id.Label}.url().String()
}
