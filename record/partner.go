package record

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"net/netip"
	"slices"
	"strings"
	"time"

	"github.com/a2a-node/a2a-node/internal/fault"
	peerv1 "github.com/a2a-node/a2a-node/proto/a2anode/peer/v1"
	"github.com/a2a-node/a2a-node/signing"
)

// A Partner is another fleet, as a record of this fleet's root names it. It never changes.
type Partner struct {
	Name  string
	Fleet *signing.Fleet
	// Root is the hash of its first root certificate, with which its imports are marked.
	Root Hash
	// Exports is what goes to it. Removed is set once nothing does, either way.
	Exports Exports
	Removed bool
	// Pinned is its roots as this fleet's root last saw them.
	Pinned Retirement
	// Allowed is the ranges within this fleet's network at which its agents may be called.
	Allowed []netip.Prefix
}

// AllowsLoopback reports whether its agents may be on a node's own machine.
func (p *Partner) AllowsLoopback() bool {
	return slices.ContainsFunc(p.Allowed, func(allowed netip.Prefix) bool {
		return allowed.Overlaps(netip.MustParsePrefix("127.0.0.0/8")) || allowed.Contains(netip.IPv6Loopback())
	})
}

// Terms are what the root says of a partner.
type Terms struct {
	// Exports and Allow are as a user writes them.
	Exports, Allow []string
	// Pinned is nil if the partner is not known to have had a later root. Only its lineage need be set.
	Pinned *peerv1.Root
}

// PartnerKey is the key of the root's record of a partner.
func PartnerKey(name string) Key { return Key{Kind: peerv1.Kind_KIND_PARTNER, Name: name} }

// AddPartner is the record, for the root to sign, that makes a fleet a partner or changes its exports.
// after is the sequence of the record that it replaces, or zero.
func AddPartner(name string, theirs *signing.Fleet, terms Terms, after uint64, now time.Time) (*peerv1.Record, error) {
	if err := CheckPartnerName(name); err != nil {
		return nil, err
	}
	exports, err := ParseExports(terms.Exports)
	if err != nil {
		return nil, err
	}
	allowed, err := parseAllowed(terms.Allow)
	if err != nil {
		return nil, err
	}
	p := &peerv1.Partner{Name: name, Root: theirs.Certificate(), Exports: exports}
	for _, prefix := range allowed {
		p.Allow = append(p.Allow, prefix.String())
	}
	if len(terms.Pinned.GetLineage()) > 0 {
		p.Pinned = terms.Pinned
	}
	return partnerRecord(p, after, now), nil
}

// parseAllowed reads ranges of addresses. A bare address is a range of one.
func parseAllowed(written []string) (allowed []netip.Prefix, _ error) {
	if len(written) > maxAllowed {
		return nil, fault.Errorf(fault.ErrInvalid, "that is %d ranges to allow, and the limit is %d", len(written), maxAllowed)
	}
	for _, text := range written {
		text = strings.TrimSpace(text)
		prefix, err := netip.ParsePrefix(text)
		if addr, notBare := netip.ParseAddr(text); notBare == nil {
			prefix, err = addr.Prefix(addr.BitLen())
		}
		if err != nil || prefix.Addr().Is4In6() {
			return nil, fault.Errorf(fault.ErrInvalid, "cannot allow %.80q: write a range of addresses, such as 10.8.0.0/16 or fd00:8::/32", text)
		}
		allowed = append(allowed, prefix.Masked())
	}
	return allowed, nil
}

// RemovePartner is the record, for the root to sign, that ends a partnership. It still names the partner's
// root, so nodes keep that fleet's revocations for the day that it is added again.
func RemovePartner(name string, theirs *signing.Fleet, after uint64, now time.Time) *peerv1.Record {
	return partnerRecord(&peerv1.Partner{Name: name, Root: theirs.Certificate(), Removed: true}, after, now)
}

// RefuseRenaming is the refusal of a new name for a fleet that has been a partner. What it has revoked is kept
// under its name, so under another a thief of one of its credentials could be the first to link.
func RefuseRenaming(former string) error {
	return fault.Errorf(fault.ErrInvalid, "that fleet has been a partner as %s, and its revocations are kept under that name\n  add it as %[1]s again", former)
}

// The sequence is the time too, so that the later wins of two that did not know of each other.
func partnerRecord(p *peerv1.Partner, after uint64, now time.Time) *peerv1.Record {
	return &peerv1.Record{Sequence: max(after+1, uint64(now.UnixMilli())), SignedAt: now.UnixMilli(), Kind: &peerv1.Record_Partner{Partner: p}}
}

// ParsePartner is like [ParseRules], and also refuses a fleet as its own partner.
func ParsePartner(fleet *signing.Fleet, signed *peerv1.SignedRecord) (*Unverified, error) {
	r, err := parseFromRoot(fleet, signed, "record of a partner", (*peerv1.Record).GetPartner)
	if err != nil {
		return nil, err
	}
	if _, err := (Verifier{Fleet: fleet}).partnerOf(r.GetPartner()); err != nil {
		return nil, err
	}
	return r, nil
}

// CheckPartnerName checks the name that this fleet gives another.
func CheckPartnerName(name string) error {
	if err := signing.CheckFleetName(name); err != nil {
		return fault.Errorf(fault.ErrInvalid, "%w", err)
	}
	return nil
}

// checkPartner passes an export of an unknown form, which covers nothing here.
func checkPartner(r *Unverified) (Key, error) {
	p := r.GetPartner()
	switch exports := p.GetExports(); {
	case len(exports) > MaxExports || !slices.IsSorted(exports):
		return Key{}, fmt.Errorf("its exports are not sorted, or are over %d", MaxExports)
	case p.GetRemoved() && len(exports) > 0:
		return Key{}, errors.New("it exports to a partner that is removed")
	case len(p.GetRoot()) == 0 || len(p.GetRoot()) > signing.MaxChainSize:
		return Key{}, errors.New("it holds no root certificate")
	case p.GetPinned() != nil && checkRoots(p.GetPinned()) != nil:
		return Key{}, fmt.Errorf("the roots that it pins: %w", checkRoots(p.GetPinned()))
	}
	_, err := parseAllowed(p.GetAllow())
	return PartnerKey(p.GetName()), errors.Join(err, CheckPartnerName(p.GetName()))
}

func (v Verifier) partnerOf(p *peerv1.Partner) (*Partner, error) {
	switch theirs, err := signing.ParseFleet(p.GetRoot()); {
	case err != nil:
		return nil, Refuse(Malformed, "the root of partner %s cannot be read: %v", p.GetName(), err)
	case theirs.ID() == v.Fleet.ID():
		return nil, Refuse(Malformed, "that is this fleet's own root: give partner %s the other fleet's root.pem", p.GetName())
	case p.GetName() == v.Fleet.Name():
		return nil, Refuse(Malformed, "%s is this fleet's own name: give the partner another", p.GetName())
	default:
		allowed, err := parseAllowed(p.GetAllow())
		return &Partner{
			Name: p.GetName(), Fleet: theirs, Root: sha256.Sum256(p.GetRoot()), Exports: p.GetExports(), Removed: p.GetRemoved(),
			Pinned: Retirement{p.GetPinned()}, Allowed: allowed,
		}, err
	}
}

// Exports is a sorted list of NAMESPACE/NAME and NAMESPACE/*.
type Exports []string

// ParseExports reads exports as a user writes them.
func ParseExports(written []string) (exports Exports, _ error) {
	for _, export := range written {
		export = strings.TrimSpace(export)
		namespace, title, _ := strings.Cut(export, "/")
		if PartnerOf(namespace) != "" {
			return nil, fault.Errorf(fault.ErrInvalid, "%.200q is of a partner, and only this fleet's own agents can be exported", export)
		}
		if title != "*" {
			_, name, err := ParseAgent(export)
			if err != nil || strings.Contains(title, "*") {
				return nil, fault.Errorf(fault.ErrInvalid, "cannot export %.200q: write NAMESPACE/NAME for one agent, or NAMESPACE/* for all of a namespace", export)
			}
			export = namespace + "/" + name
		} else if err := signing.CheckNamespace(namespace); err != nil {
			return nil, fault.Errorf(fault.ErrInvalid, "cannot export %.200q: %w", export, err)
		}
		exports = append(exports, export)
	}
	slices.Sort(exports)
	if exports = slices.Compact(exports); len(exports) > MaxExports {
		return nil, fault.Errorf(fault.ErrInvalid, "that is %d exports, and the limit is %d: export a whole namespace with NAMESPACE/*", len(exports), MaxExports)
	}
	return exports, nil
}

// Covers reports whether NAMESPACE/NAME is exported. An import never is.
func (e Exports) Covers(agent string) bool {
	_, named := slices.BinarySearch(e, agent)
	_, whole := slices.BinarySearch(e, NamespaceOf(agent)+"/*")
	return (named || whole) && PartnerOf(agent) == ""
}

// From reports whether anything of a namespace is exported.
func (e Exports) From(namespace string) bool {
	at, _ := slices.BinarySearch(e, namespace+"/")
	return at < len(e) && NamespaceOf(e[at]) == namespace
}
