package explain

import (
	"fmt"
	"slices"
	"strings"

	"github.com/a2a-node/a2a-node/audience"
	"github.com/a2a-node/a2a-node/cardstore"
	"github.com/a2a-node/a2a-node/record"
)

// audience says who can read a private instance.
func (e *Explanation) audience(i *cardstore.Inspected) {
	if i.Key.Audience != audience.Public {
		e.say("It is private: only nodes of %s can read it.", strings.Join(i.Key.Audience.Namespaces(), ", "))
	}
}

// sealed counts the private instances that an agent which is not here may be among. It takes only the
// namespace, so that no answer confirms a guess at a name.
func (e *Explanation) sealed(view cardstore.View, namespace string) {
	var foreign, awaited, unreadable int
	var own string
	for group, instances := range view.Privacy().Sealed {
		if group.Namespace != namespace {
			continue
		}
		if own == "" {
			own = ownNamespace(view)
		}
		switch {
		case !group.Key.Audience.Has(own):
			foreign += instances
		case group.AwaitsKey:
			awaited += instances
		default:
			unreadable += instances
		}
	}
	if awaited > 0 {
		e.say("It may be private: this node is still waiting for the key of %s of namespace %s. Any other node of the audience that is in contact can give it.",
			countPrivate(awaited), namespace)
	}
	if foreign > 0 {
		e.say("Namespace %s has %s that this node cannot read, since its own namespace is not in the audience. If this is one, ask a node of %[1]s.",
			namespace, countPrivate(foreign))
	}
	if unreadable > 0 {
		e.say("Namespace %s has %s that this node has the key of, and has refused as malformed.", namespace, countPrivate(unreadable))
	}
}

func ownNamespace(view cardstore.View) string {
	peers := view.Peers()
	if at := slices.IndexFunc(peers, func(p record.Peer) bool { return p.Self }); at >= 0 {
		return record.NamespaceOf(peers[at].ID)
	}
	return ""
}

func countPrivate(instances int) string {
	if instances == 1 {
		return "1 private instance"
	}
	return fmt.Sprint(instances, " private instances")
}
