package signing

import (
	"github.com/a2a-node/a2a-node/signing/internal/profile"
)

// CheckNamespace returns an error, which gives the rule, unless name can be a
// namespace.
func CheckNamespace(name string) error { return profile.CheckNamespace(name) }

// CheckFleetName is [CheckNamespace] for the name of a fleet.
func CheckFleetName(name string) error { return profile.CheckFleetName(name) }

// CheckLabel is [CheckNamespace] for a label.
func CheckLabel(label string) error { return profile.CheckLabel(label) }

// SPIFFEID is the name that an identity's certificate gives it in this fleet.
func (f *Fleet) SPIFFEID(id *Identity) string {
	return profile.Name{Fleet: f.name, Namespace: id.Namespace, Label: id.Label}.URL().String()
}
