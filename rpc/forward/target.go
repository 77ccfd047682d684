package forward

import (
	"cmp"
	"iter"
	"math/rand/v2"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/a2a-node/a2a-node/agentcard"
	"github.com/a2a-node/a2a-node/cardstore/catalog"
	"github.com/a2a-node/a2a-node/record"
)

// A target is an instance that may get a call, with the endpoint for it.
type target struct {
	*catalog.Instance
	endpoint string
	// isOnly is set if the call's task is there, and so nowhere else.
	isOnly bool
}

func (t target) key() instanceKey { return instanceKey{t.Agent, t.Node} }

// url is where a path and a query under the agent's URL lead on the instance.
func (t target) url(path, query string) (*url.URL, error) {
	u, err := url.Parse(t.endpoint)
	if err != nil {
		return nil, err
	}
	if u.User = nil; path != "" {
		u.RawPath = strings.TrimRight(u.EscapedPath(), "/") + "/" + path
		u.Path, err = url.PathUnescape(u.RawPath)
	}
	if query != "" {
		u.RawQuery = strings.TrimPrefix(u.RawQuery+"&"+query, "&")
	}
	return u, err
}

// targets yields the instances to try, in turn, or an error: first the one that made the call's task or
// context, then those that speak its version of A2A, and then any with its binding.
func (c *Call) targets() iter.Seq2[target, error] {
	return func(yield func(target, error) bool) {
		if t, found, err := c.owner(); found || err != nil {
			if !yield(t, err) || t.isOnly || err != nil {
				return
			}
			c.filter.Exclude = append(c.filter.Exclude, t.Node)
		}
		// With no key of the caller's, each call draws its own, and so calls spread by weight.
		c.filter.Affinity = cmp.Or(c.request.Header.Get(affinityHeader), c.subject.contextID, strconv.FormatUint(rand.Uint64(), 36))
		if c.yieldSpeaking(c.protocolVersion(), yield) {
			c.yieldSpeaking("", yield)
		}
	}
}

// yieldSpeaking yields the instances with a version of A2A, or any. Those that keep failing come last.
func (c *Call) yieldSpeaking(version string, yield func(target, error) bool) (more bool) {
	f := c.filter.ForInterface(c.binding(), version)
	defer func() { c.filter.Exclude = f.Exclude }()
	var avoided []target
	for len(f.Exclude) < maxInstances {
		match, found, err := c.service.Choose(c.caller, c.agent, f)
		if err != nil {
			yield(target{}, err)
			return false
		} else if !found {
			break
		}
		f.Exclude = append(f.Exclude, match.Node)
		if t := (target{Instance: &match.Instance, endpoint: match.Interface.URL}); !c.health.admit(t.Record, time.Now()) {
			avoided = append(avoided, t)
		} else if !yield(t, nil) {
			return false
		}
	}
	for _, t := range avoided {
		if !yield(t, nil) {
			return false
		}
	}
	return true
}

// owner returns the instance that made the call's task or context, unless it has gone. A context with no
// task under way also leaves one that is down or keeps failing.
func (c *Call) owner() (_ target, found bool, _ error) {
	claim, claimed := c.work.claimOn(c.agent, &c.subject)
	if !claimed {
		return target{}, false, nil
	}
	match, found, err := c.service.InstanceOf(c.caller, record.InstanceKey(claim.node, c.agent[strings.IndexByte(c.agent, '/')+1:]))
	if !found || match.Exclusion >= catalog.Hidden {
		return target{}, false, err
	}
	isServing := match.Exclusion == catalog.Eligible && match.Status != catalog.Down && c.filter.AdmitsVersion(match.Version)
	if !claim.isTask && !claim.isUnderWay && (!isServing || !c.health.admit(match.Record, time.Now())) {
		return target{}, false, nil
	}
	// One whose node died and was replaced is tried, but may have left its tasks in a shared store.
	t := target{Instance: &match.Instance, isOnly: claim.isTask && match.Exclusion == catalog.Eligible}
	for _, face := range match.Card.Interfaces {
		if c.canUse(t.Instance, &face) && (t.endpoint == "" || face.ProtocolVersion == c.protocolVersion()) {
			if t.endpoint = face.URL; face.ProtocolVersion == c.protocolVersion() {
				break
			}
		}
	}
	return t, t.endpoint != "", nil
}

func (c *Call) canUse(i *catalog.Instance, face *agentcard.Interface) bool {
	return i.Reaches(face) && face.Binding == c.binding()
}
