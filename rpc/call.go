package rpc

import (
	"net/netip"
	"net/url"
	"strings"

	"github.com/a2a-node/a2a-node/cardstore"
	"github.com/a2a-node/a2a-node/cardstore/catalog"
	"github.com/a2a-node/a2a-node/record"
)

// CallURL is an agent's stable URL, for the versions in a range or for all if that is empty.
func CallURL(host, id, versions string) string {
	namespace, name, _ := strings.Cut(id, "/")
	if versions != "" {
		versions = "@" + url.PathEscape(versions)
	}
	return "http://" + host + "/call/" + namespace + "/" + url.PathEscape(name) + versions + "/"
}

// AllowedTo is the ranges within this fleet's network at which a partner's agents may be called.
func (s *Service) AllowedTo(partner string) []netip.Prefix {
	if p := s.store.Partner(partner); p != nil {
		return p.Allowed
	}
	return nil
}

// Choose returns the instance of an agent that a filter picks, if it admits any.
func (s *Service) Choose(c Caller, id string, f *catalog.Filter) (_ cardstore.Match, found bool, _ error) {
	unsynced := s.node.Unsynced()
	match, found, err := s.view(c).Choose(id, f)
	return match, found, s.checkFound(unsynced, err)
}

// InstanceOf returns an agent as one node publishes it, even if lookups would pass it over.
func (s *Service) InstanceOf(c Caller, key record.Key) (_ cardstore.Match, found bool, _ error) {
	return s.view(c).InstanceOf(key)
}

// Instances returns all of an agent's instances, even those that no lookup would return.
func (s *Service) Instances(c Caller, id string) []catalog.Instance { return s.view(c).Instances(id) }
