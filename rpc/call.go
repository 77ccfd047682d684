package rpc

import (
	"context"
	"net/netip"
	"net/url"
	"strings"

	"github.com/a2a-node/a2a-node/cardstore"
	"github.com/a2a-node/a2a-node/cardstore/catalog"
	a2anodev1 "github.com/a2a-node/a2a-node/proto/a2anode/v1"
	"github.com/a2a-node/a2a-node/record"
	"github.com/a2a-node/a2a-node/rpc/apierror"
)

// CallURL is an agent's stable URL, for the versions in a range or for all if that is empty.
func CallURL(host, id, versions string) string {
	namespace, name, _ := strings.Cut(id, "/")
	if versions != "" {
		versions = "@" + url.PathEscape(versions)
	}
	return "http://" + host + "/call/" + namespace + "/" + url.PathEscape(name) + versions + "/"
}

// NodeID is the id of the node that answers.
func (s *Service) NodeID() string { return s.node.ID() }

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

// Drain has this node's instances get no new calls, or get them again.
func (s *Service) Drain(ctx context.Context, _ Caller, request *a2anodev1.DrainRequest) (*a2anodev1.DrainResponse, error) {
	switch wait := request.GetWait(); {
	case len(request.ProtoReflect().GetUnknown()) > 0:
		return nil, apierror.New(apierror.Invalid, "the request has a field that this node does not know: upgrade the node, or leave the field out")
	case wait == nil:
	case !wait.IsValid() || wait.AsDuration() <= 0 || wait.AsDuration() > maxDrainWait:
		return nil, apierror.New(apierror.Invalid, "wait is out of range: give a positive duration of at most %s, or leave it out", maxDrainWait)
	case request.GetUndo():
		return nil, apierror.New(apierror.Invalid, "an undo has no tasks to wait for: leave wait out")
	}
	return s.node.Drain(ctx, request.GetAgent(), request.GetUndo(), request.GetWait().AsDuration())
}
