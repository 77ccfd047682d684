package profile

import (
	"crypto/x509"
	"errors"
	"fmt"
	"net/url"
	"regexp"
)

const (
	// Scheme starts the URI name of every certificate.
	Scheme     = "spiffe"
	spiffeForm = "spiffe://FLEET/ns/NAMESPACE/sa/LABEL"
)

var (
	fleetPattern     = regexp.MustCompile(`^[a-z0-9_-]+(\.[a-z0-9_-]+)*$`)
	namespacePattern = regexp.MustCompile(`^[a-z0-9]([a-z0-9-]*[a-z0-9])?$`)
	labelPattern     = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9._-]*$`)
	spiffePattern    = regexp.MustCompile(`^spiffe://([^/]*)/ns/([^/]*)/sa/([^/]*)$`)
)

// CheckNamespace returns an error, which gives the rule, unless name can be a
// namespace.
func CheckNamespace(name string) error {
	if len(name) > maxNameSize || !namespacePattern.MatchString(name) {
		return fmt.Errorf(`%.80q cannot be a namespace: use 1 to %d lower-case letters, digits and "-", with no "-" at either end`, name, maxNameSize)
	}
	return nil
}

// CheckFleetName is [CheckNamespace] for the name of a fleet.
func CheckFleetName(name string) error {
	if len(name) > maxNameSize || !fleetPattern.MatchString(name) {
		return fmt.Errorf(`%.80q cannot name a fleet: use 1 to %d lower-case letters, digits, "-" and "_", with single dots between them if you like`, name, maxNameSize)
	}
	return nil
}

// CheckLabel is [CheckNamespace] for a label.
func CheckLabel(label string) error {
	if len(label) > maxLabelSize || !labelPattern.MatchString(label) {
		return fmt.Errorf(`%.80q cannot be a label: use 1 to %d letters, digits, ".", "-" and "_", starting with a letter or digit`, label, maxLabelSize)
	}
	return nil
}

// A Name is the name that a leaf certificate gives its holder.
type Name struct{ Fleet, Namespace, Label string }

// Check returns an error unless each part of the name is valid.
func (id Name) Check() error {
	if err := CheckFleetName(id.Fleet); err != nil {
		return err
	}
	if err := CheckNamespace(id.Namespace); err != nil {
		return err
	}
	return CheckLabel(id.Label)
}

// URL returns the name as a certificate holds it.
func (id Name) URL() *url.URL {
	return &url.URL{Scheme: Scheme, Host: id.Fleet, Path: "/ns/" + id.Namespace + "/sa/" + id.Label}
}

// NameOf reads the one name of a leaf. It matches the URI's escaped text,
// so that ports, queries and escapes fail the checks and a name has one spelling.
func NameOf(leaf *x509.Certificate) (Name, error) {
	if len(leaf.URIs) != 1 {
		return Name{}, fmt.Errorf("the certificate has %d URI names and needs exactly one, %s", len(leaf.URIs), spiffeForm)
	}
	uri := leaf.URIs[0].String()
	parts := spiffePattern.FindStringSubmatch(uri)
	if parts == nil {
		return Name{}, fmt.Errorf("the certificate's URI name %.120q is not of the form %s", uri, spiffeForm)
	}
	id := Name{Fleet: parts[1], Namespace: parts[2], Label: parts[3]}
	if err := id.Check(); err != nil {
		return Name{}, fmt.Errorf("in the certificate's URI name, %w", err)
	}
	return id, nil
}

// FleetNameOf reads the name that a root gives its fleet.
func FleetNameOf(root *x509.Certificate) (string, error) {
	if len(root.URIs) != 1 || root.URIs[0].Scheme != Scheme {
		return "", errors.New(`the root certificate names no fleet: it needs one URI name, spiffe://FLEET, as "a2a-node init" gives it`)
	}
	name := root.URIs[0].Host
	return name, CheckFleetName(name)
}
