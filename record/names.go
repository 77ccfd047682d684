package record

import (
	"crypto/rand"
	"encoding/hex"
	"fmt"
	"net"
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/a2a-node/a2a-node/agentcard"
	"github.com/a2a-node/a2a-node/internal/fault"
	"github.com/a2a-node/a2a-node/signing"
)

const (
	digits  = "0123456789"
	letters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
)

// NewNodeID draws an id for a node of namespace.
func NewNodeID(namespace string) string {
	var random [nodeSuffixSize / 2]byte
	_, _ = rand.Read(random[:]) // It cannot fail.
	return namespace + "/" + hex.EncodeToString(random[:])
}

// NamespaceOf is the namespace of a node's id or of an agent.
func NamespaceOf(id string) string {
	namespace, _, _ := strings.Cut(id, "/")
	return namespace
}

// IsNodeID reports whether id has the form that [NewNodeID] gives.
func IsNodeID(id string) bool {
	namespace, suffix, _ := strings.Cut(id, "/")
	return len(suffix) == nodeSuffixSize && madeOf(suffix, digits+"abcdef") && signing.CheckNamespace(namespace) == nil
}

func checkNodeID(id string) error {
	if !IsNodeID(id) {
		return fmt.Errorf("%.80q is not a node's id", id)
	}
	return nil
}

func checkKeyID(id string) error {
	if len(id) != 2*len(Hash{}) || !madeOf(id, digits+"abcdef") {
		return fmt.Errorf("%.80q is not a key's id, which is 64 hex digits", id)
	}
	return nil
}

// CheckRegion checks a region's name.
func CheckRegion(region string) error {
	if len(region) > maxRegionSize || !madeOf(region, letters+digits+"-._") {
		return fmt.Errorf("%.80q cannot name a region: use 1 to %d letters, digits, '-', '.' and '_'", region, maxRegionSize)
	}
	return nil
}

// CheckNodeName checks a node's label.
func CheckNodeName(name string) error {
	unprintable := func(r rune) bool { return !unicode.IsPrint(r) }
	if name == "" || len(name) > maxLabelSize || !utf8.ValidString(name) || strings.ContainsFunc(name, unprintable) {
		return fmt.Errorf("%.80q cannot name a node: use 1 to %d bytes of printable text", name, maxLabelSize)
	}
	return nil
}

// CheckAddress checks that address has the form HOST:PORT.
func CheckAddress(address string) error {
	host, port, err := net.SplitHostPort(address)
	if err != nil || len(address) > maxAddressSize || !madeOf(host, letters+digits+"-._:%") || !madeOf(port, digits) {
		return fmt.Errorf("the address %.80q is not HOST:PORT", address)
	}
	return nil
}

var endsInRange = regexp.MustCompile(`@\s*(v?\d|[\^~<>=*])`)

// ParseAgent reads NAMESPACE/NAME or NAMESPACE.PARTNER/NAME. NAME may be the card's name as written.
func ParseAgent(agent string) (namespace, name string, err error) {
	namespace, title, _ := strings.Cut(agent, "/")
	if strings.Contains(title, "@") && endsInRange.MatchString(title) { // It would be read as part of the name, which may be another agent's.
		return "", "", fault.Errorf(fault.ErrInvalid, "%.200q has a version range, which only a call takes: leave it out, or give it as the filter version", agent)
	}
	name = agentcard.NameOf(title)
	if name == "" || CheckAnyNamespace(namespace) != nil {
		return "", "", fault.Errorf(fault.ErrInvalid, "%.200q does not name an agent: write NAMESPACE/NAME, such as payments/fraud-scorer", agent)
	}
	return namespace, name, nil
}

// ParseAgentWithRange reads NAMESPACE/NAME[@RANGE], as a call names an agent. It does not check the range.
func ParseAgentWithRange(text string) (id, versions string, err error) {
	id, versions, hasRange := strings.Cut(text, "@")
	namespace, name, err := ParseAgent(id)
	if err != nil {
		return "", "", err
	}
	if versions = strings.TrimSpace(versions); hasRange && versions == "" {
		return "", "", fault.Errorf(fault.ErrInvalid, "no version range follows the @: give one such as ^2, or leave the @ out")
	}
	return namespace + "/" + name, versions, nil
}

// madeOf reports whether s has at least one character, and only those of set.
func madeOf(s, set string) bool { return s != "" && strings.Trim(s, set) == "" }
