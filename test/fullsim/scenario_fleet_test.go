package fullsim_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/a2a-node/a2a-node/agentcard"
	"github.com/a2a-node/a2a-node/cardstore"
	"github.com/a2a-node/a2a-node/cardstore/catalog"
	"github.com/a2a-node/a2a-node/internal/testkit/simnet"
	"github.com/a2a-node/a2a-node/record"
	"github.com/a2a-node/a2a-node/test/fullsim"
)

const (
	oneDay = 24 * time.Hour
	// promptly is the promise for noticing a partition and for healing one, and
	// failover that for replacing lost links.
	promptly = 10 * time.Second
	failover = 15 * time.Second
	// betweenRegions is the delay in each direction.
	betweenRegions = 40 * time.Millisecond
)

// A fleet is a world with the steps and checks that scenarios are written in.
// Its nodes share one namespace, so agents go by their bare names.
type fleet struct{ *fullsim.World }

type group = []*fullsim.Node

func scenario(t *testing.T, story func(fleet)) {
	fullsim.Run(t, 1, func(w *fullsim.World) { story(fleet{w}) })
}

// plan adds a region's nodes without starting them. The first joins through via,
// and the others through the first.
func (f fleet) plan(region string, size int, via ...*fullsim.Node) (nodes group) {
	others := slices.Clone(f.Nodes)
	for range size {
		nodes = append(nodes, f.Add(fmt.Sprint(region, "-", len(f.Nodes)), region, "shop", via...))
		via = nodes[:1]
	}
	f.SetPaths(nodes, nodes, simnet.Path{Delay: time.Millisecond})
	f.SetPaths(nodes, others, simnet.Path{Delay: betweenRegions})
	return nodes
}

func (f fleet) region(region string, size int, via ...*fullsim.Node) group {
	nodes := f.plan(region, size, via...)
	each(nodes, (*fullsim.Node).Start)
	return nodes
}

func each(nodes group, do func(*fullsim.Node)) {
	for _, n := range nodes {
		do(n)
	}
}

func (f fleet) running() group {
	return slices.DeleteFunc(slices.Clone(f.Nodes), func(n *fullsim.Node) bool { return !n.Running() })
}

// hideBehindNAT lets each site be dialled only from within.
func (f fleet) hideBehindNAT(sites ...group) {
	siteOf := make(map[string]int)
	for i, site := range sites {
		each(site, func(n *fullsim.Node) { siteOf[n.IP] = i + 1 })
	}
	f.Net.SetFirewall(func(from, to string) bool { return siteOf[to] == 0 || siteOf[to] == siteOf[from] })
}

func (f fleet) check(err error) {
	f.T.Helper()
	if err != nil {
		f.T.Fatal(err)
	}
}

func (f fleet) card(name, version, description string) *agentcard.Card {
	f.T.Helper()
	card, err := agentcard.Read(fmt.Appendf(nil, `{"name": %q, "version": %q, "description": %q,
		"supportedInterfaces": [{"url": "https://agent.example/a2a", "protocolBinding": "JSONRPC", "protocolVersion": "1.0"}],
		"skills": [{"id": "work", "name": "Work", "description": "Works.", "tags": ["work"]}]}`, name, version, description))
	f.check(err)
	return card
}

func (f fleet) post(n *fullsim.Node, cards ...*agentcard.Card) {
	f.T.Helper()
	_, err := n.Publish(cards, 0, record.Weight{})
	f.check(err)
}

func (f fleet) publish(n *fullsim.Node, name, version string) {
	f.T.Helper()
	f.post(n, f.card(name, version, "An agent."))
}

func (f fleet) withdraw(n *fullsim.Node, name string) {
	f.T.Helper()
	f.check(n.Withdraw("shop/"+name, ""))
}

// pass lets a long time go by, and gives the nodes a moment to act on it.
func (f fleet) pass(d time.Duration) {
	f.StepClocks(d)
	time.Sleep(3 * time.Second)
}

// throughout fails the test unless check holds for all of d.
func (f fleet) throughout(d time.Duration, what string, check func() error) {
	f.T.Helper()
	for began := time.Now(); time.Since(began) < d; time.Sleep(100 * time.Millisecond) {
		if err := check(); err != nil {
			f.T.Fatalf("%s: not so after %s: %v", what, time.Since(began), err)
		}
	}
}

// settle waits until the running nodes are all in contact and have stopped
// changing their links.
func (f fleet) settle() {
	f.T.Helper()
	nodes := f.running()
	f.Within(failover, "all are in contact", inContact(nodes))
	last, since := "", time.Now()
	f.Within(time.Minute, "the links come to rest", func() error {
		if now := linksOf(nodes); now != last {
			last, since = now, time.Now()
		}
		if time.Since(since) < 3*time.Second {
			return fmt.Errorf("they changed %s ago", time.Since(since))
		}
		return nil
	})
}

func linksOf(nodes group) (links string) {
	each(nodes, func(n *fullsim.Node) { links += fmt.Sprintln(neighbours(n)) })
	return links
}

func neighbours(n *fullsim.Node) []string { return record.Links(n.Store().Peers())[n.ID()] }

// linkEnds lists the nodes of one group once for each link that they have to another.
func linkEnds(from, to group) (ends group) {
	for _, a := range from {
		for _, b := range to {
			if a.Running() && b.Running() && slices.Contains(neighbours(a), b.ID()) {
				ends = append(ends, a)
			}
		}
	}
	return ends
}

func onEach(nodes group, check func(*fullsim.Node) error) func() error {
	return func() error {
		for _, n := range nodes {
			if err := check(n); err != nil {
				return fmt.Errorf("%s: %w", n.Config.Name, err)
			}
		}
		return nil
	}
}

func allOf(checks ...func() error) func() error {
	return func() error {
		for _, check := range checks {
			if err := check(); err != nil {
				return err
			}
		}
		return nil
	}
}

// inContact checks that each node is in contact with exactly these.
func inContact(nodes group) func() error {
	return onEach(nodes, func(n *fullsim.Node) error {
		var got, want []string
		for _, peer := range n.Store().Peers() {
			if peer.InContact {
				got = append(got, peer.Name)
			}
		}
		each(nodes, func(n *fullsim.Node) { want = append(want, n.Config.Name) })
		slices.Sort(got)
		if slices.Sort(want); !slices.Equal(got, want) {
			return fmt.Errorf("it is in contact with %v, want %v", got, want)
		}
		return nil
	})
}

// answer checks all that each node returns for an unfiltered lookup, each agent
// written as "NAME VERSION STATUS".
func answer(nodes group, want ...string) func() error {
	slices.Sort(want)
	return onEach(nodes, func(n *fullsim.Node) error {
		page, err := n.Store().View(cardstore.Caller{}).Find(catalog.Query{})
		if err != nil {
			return err
		}
		var got []string
		for _, m := range page.Matches {
			got = append(got, fmt.Sprintf("%s %s %s", m.Card.Facts().Name, m.Version, m.Status))
		}
		if slices.Sort(got); !slices.Equal(got, want) {
			return fmt.Errorf("it answers %q, want %q", got, want)
		}
		return nil
	})
}

// lack checks that no node returns the agent.
func lack(nodes group, name string) func() error {
	return onEach(nodes, func(n *fullsim.Node) error {
		if m, err := n.Store().View(cardstore.Caller{}).Best("shop/" + name); err == nil {
			return fmt.Errorf("it returns %s as %s", name, m.Status)
		}
		return nil
	})
}

// reports checks that one problem in the node's status has all these phrases.
func reports(n *fullsim.Node, phrases ...string) func() error {
	return func() error {
		problems := n.Status().GetProblems()
		for _, problem := range problems {
			if !slices.ContainsFunc(phrases, func(phrase string) bool { return !strings.Contains(problem, phrase) }) {
				return nil
			}
		}
		return fmt.Errorf("%s reports %q, want a problem with %q", n.Config.Name, problems, phrases)
	}
}

func untroubled(nodes group) func() error {
	return onEach(nodes, func(n *fullsim.Node) error {
		if problems := n.Status().GetProblems(); len(problems) > 0 {
			return fmt.Errorf("it reports %q", problems)
		}
		return nil
	})
}
