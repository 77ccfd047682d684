package node

import (
	"fmt"
	"slices"
	"strings"

	"github.com/a2a-node/a2a-node/internal/fault"
	"github.com/a2a-node/a2a-node/partner"
	a2anodev1 "github.com/a2a-node/a2a-node/proto/a2anode/v1"
	"github.com/a2a-node/a2a-node/record"
)

// ParsePartners reads values of --partner, each NAME or NAME=HOST[:PORT], as [Config.Partners].
func ParsePartners(values []string) (map[string][]string, error) {
	partners := make(map[string][]string)
	for _, value := range values {
		name, address, dials := strings.Cut(value, "=")
		name = strings.TrimSpace(name)
		err := record.CheckPartnerName(name)
		if err == nil && dials {
			address, err = withPort(address, defaultPeerPort)
		}
		if err != nil {
			return nil, fault.Errorf(fault.ErrInvalid, "--partner: %w\n  write the name from `a2a-node partner add`, or that and its gateway, as in globex=gw.globex.example:7420", err)
		}
		addresses := partners[name]
		if dials && !slices.Contains(addresses, address) {
			addresses = append(addresses, address)
		}
		partners[name] = addresses
	}
	return partners, nil
}

func (n *Node) openGateway() {
	n.gateway = partner.New(partner.Config{
		Partners: n.cfg.Partners, Store: n.store, Port: n.gossip.Partners(partner.Protocol),
		Publish: n.publisher.PublishGateway, Ready: n.Ready, Now: n.cfg.Now, Log: n.cfg.Log,
	})
}

func (n *Node) partnerLinks() (links []*a2anodev1.PartnerLink) {
	for _, state := range n.gateway.States() {
		links = append(links, &a2anodev1.PartnerLink{Partner: state.Partner, Links: int32(state.Links), Reason: state.Reason})
	}
	return links
}

func (n *Node) gatewayProblems(links []*a2anodev1.PartnerLink) (problems []string) {
	for _, link := range links {
		if link.GetLinks() == 0 {
			problems = append(problems, fmt.Sprintf("this gateway is not linked to partner %s: %s", link.GetPartner(), link.GetReason()))
		}
	}
	if len(links) == 0 {
		return problems
	}
	if older := n.olderPeers(); len(older) > 0 {
		problems = append(problems, fmt.Sprintf("these nodes run an older release that neither serves nor passes on imports and changes of partners: %s; upgrade them", listFirst(older)))
	}
	return problems
}
