package demo

import (
	"context"
	"errors"
	"time"

	"github.com/a2aproject/a2a-go/v2/a2aclient/agentcard"

	"github.com/a2a-node/a2a-node/examples/agent/shop"
	"github.com/a2a-node/a2a-node/record"
)

// addPartner exports the scorer to the fleet that was turned away, which then calls it.
func (d *demo) addPartner(ctx context.Context) error {
	ours, err := d.startGateway(ctx, d.fleet, "gateway", map[string][]string{"globex": nil})
	if err != nil {
		return err
	}
	d.globex.join = nil
	theirs, err := d.startGateway(ctx, d.globex, "globex-gateway", map[string][]string{"acme": {ours.peer}})
	if err != nil {
		return err
	}
	err = errors.Join(
		d.fleet.addPartner(ctx, d.support, d.globex, record.Terms{Exports: []string{scorerID}}),
		d.globex.addPartner(ctx, theirs, d.fleet, record.Terms{Allow: []string{"127.0.0.1"}}), // The agents are on this machine.
	)
	if err != nil {
		return err
	}
	d.say("Each root vouches for the other, and each fleet starts a gateway. acme exports %s.", scorerID)

	imported := record.ImportedID(scorerID, "acme")
	if err := await(ctx, "globex has the scorer", func() bool { return len(theirs.nodesOf(ctx, imported, "up")) == len(d.scorers) }); err != nil {
		return err
	}
	list, err := theirs.Partners(ctx)
	if err != nil {
		return err
	}
	if _, err := shop.FindScorer(ctx, theirs.Client); err == nil || list.GetPartners()[0].GetImportedAgents() != 1 {
		return errors.New("globex has more than the scorer, or finds that without asking for acme's agents")
	}
	d.say("globex now has %s, checked against acme's root, and nothing else of acme's.", imported)
	d.say("Only a lookup that names acme finds it.")

	card, err := agentcard.DefaultResolver.Resolve(ctx, "http://"+theirs.api+"/call/"+imported+"/")
	if err != nil {
		return err
	}
	answer, err := shop.Ask(ctx, card, "40")
	if err != nil {
		return err
	}
	d.say("globex asks it about $40: %s.", answer)
	return nil
}

func (d *demo) startGateway(ctx context.Context, f *fleet, name string, partners map[string][]string) (*sidecar, error) {
	config, err := d.prepareNode(f, "gateways", name, "eu")
	if err != nil {
		return nil, err
	}
	config.Partners = partners
	return d.startNode(ctx, config)
}

func (f *fleet) addPartner(ctx context.Context, through *sidecar, other *fleet, terms record.Terms) error {
	theirs := other.authority.Fleet()
	unsigned, err := record.AddPartner(theirs.Name(), theirs, terms, 0, time.Now())
	if err != nil {
		return err
	}
	signed, err := record.SignAsRoot(f.authority, unsigned)
	if err != nil {
		return err
	}
	_, err = through.UpdatePartner(ctx, signed.Signed)
	return err
}
