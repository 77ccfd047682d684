package signing

import (
	"crypto/x509"
	"errors"
	"fmt"
	"net/url"
	"regexp"
)

const (
	spiffeScheme = "spiffe"
	spiffeForm   = "spiffe://FLEET/ns/NAMESPACE/sa/LABEL"
	defaultLabel = "default"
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

func checkFleetName(name string) error {
	if len(name) > maxNameSize || !fleetPattern.MatchString(name) {
		return fmt.Errorf(`%.80q cannot name a fleet: use 1 to %d lower-case letters, digits, "-" and "_", with single dots between them if you like`, name, maxNameSize)
	}
	return nil
}

func checkLabel(label string) error {
	if len(label) > maxLabelSize || !labelPattern.MatchString(label) {
		return fmt.Errorf(`%.80q cannot be a label: use 1 to %d letters, digits, ".", "-" and "_", starting with a letter or digit`, label, maxLabelSize)
	}
	return nil
}

// A spiffeID is the name that a leaf certificate gives its holder.
type spiffeID struct{ fleet, namespace, label string }

func (id spiffeID) check() error {
	if err := checkFleetName(id.fleet); err != nil {
		return err
	}
	if err := CheckNamespace(id.namespace); err != nil {
		return err
	}
	return checkLabel(id.label)
}

func (id spiffeID) url() *url.URL {
	return &url.URL{Scheme: spiffeScheme, Host: id.fleet, Path: "/ns/" + id.namespace + "/sa/" + id.label}
}

// spiffeIDOf reads the one name of a leaf. It matches the URI's escaped text,
// so that ports, queries and escapes fail the checks and a name has one spelling.
func spiffeIDOf(leaf *x509.Certificate) (spiffeID, error) {
	if len(leaf.URIs) != 1 {
		return spiffeID{}, fmt.Errorf("the certificate has %d URI names and needs exactly one, %s", len(leaf.URIs), spiffeForm)
	}
	uri := leaf.URIs[0].String()
	parts := spiffePattern.FindStringSubmatch(uri)
	if parts == nil {
		return spiffeID{}, fmt.Errorf("the certificate's URI name %.120q is not of the form %s", uri, spiffeForm)
	}
	id := spiffeID{fleet: parts[1], namespace: parts[2], label: parts[3]}
	if err := id.check(); err != nil {
		return spiffeID{}, fmt.Errorf("in the certificate's URI name, %w", err)
	}
	return id, nil
}

// fleetNameOf reads the name that a root gives its fleet.
func fleetNameOf(root *x509.Certificate) (string, error) {
	if len(root.URIs) != 1 || root.URIs[0].Scheme != spiffeScheme {
		return "", errors.New(`the root certificate names no fleet: it needs one URI name, spiffe://FLEET, as "a2a-node init" gives it`)
	}
	name := root.URIs[0].Host
	return name, checkFleetName(name)
}
