package fetch

import (
	"cmp"
	"errors"
	"net/url"
	"path"
	"slices"
	"strings"

	"github.com/a2a-node/a2a-node/agentcard"
)

// A location is a URL at which the card may be.
type location struct {
	url *url.URL
	// guess marks the URL as it was given, where it may as well be the agent's
	// home page or endpoint.
	guess bool
	// older marks the path of A2A 0.2. It follows the path that replaced it.
	older bool
	// endpointPath, if set, is a path that one of the card's endpoints must have,
	// since the card at the origin may be another agent's.
	endpointPath string
}

// locationsOf lists where to look for the card, in order.
func locationsOf(u *url.URL) []location {
	if strings.EqualFold(path.Ext(u.Path), ".json") {
		return []location{{url: u}}
	}
	root := *u
	root.Path, root.RawPath = "/", ""
	given := strings.TrimRight(u.Path, "/")
	if given == "" {
		return wellKnown(&root, "")
	}
	return slices.Concat([]location{{url: u, guess: true}}, wellKnown(u, ""), wellKnown(&root, given))
}

func wellKnown(base *url.URL, endpointPath string) []location {
	return []location{
		{url: base.JoinPath(".well-known", "agent-card.json"), endpointPath: endpointPath},
		{url: base.JoinPath(".well-known", "agent.json"), endpointPath: endpointPath, older: true},
	}
}

// rulesOut reports whether err shows that the card is not at l, so that the next
// location may be tried. Servers answer an unknown path with any 4xx, and a GET
// of an endpoint with anything at all.
func (l location) rulesOut(err error) bool {
	status := StatusOf(err)
	_, redirected := errors.AsType[*RedirectError](err)
	switch {
	case status.isBusy():
		return false
	case l.guess:
		return status.Code != 0 || redirected || errors.Is(err, errRedirectLoop)
	}
	return status.Code/100 == 4 || errors.Is(err, ErrOtherAgent)
}

// admits reports whether an answer from l is not known to be another agent's card.
func (l location) admits(got Response) bool {
	if l.endpointPath == "" {
		return true
	}
	card, err := agentcard.Read(got.Body)
	if err != nil {
		return true // Its reader says what is wrong with it.
	}
	served, err := card.Serve(agentcard.Placement{Base: Redact(got.URL)})
	if err != nil {
		return false
	}
	facts, err := agentcard.Describe(served)
	return err == nil && slices.ContainsFunc(facts.Interfaces, func(in agentcard.Interface) bool {
		u, err := url.Parse(in.URL)
		return err == nil && strings.TrimRight(u.Path, "/") == l.endpointPath
	})
}

// An attempt is what one location gave.
type attempt struct {
	location
	index       int // in the order of locations
	response    Response
	content     content
	unversioned bool // the request had no A2A-Version
	err         error
}

func (a attempt) hasCard() bool {
	return a.err == nil && (a.content == card || a.content == maybeCard && !a.guess)
}

// mostTelling picks, of attempts that found no card, the one to show the user.
func mostTelling(attempts []attempt) attempt {
	rank := func(a attempt) int {
		status := StatusOf(a.err)
		return slices.Index([]bool{
			a.content == maybeCard,
			status.WantsCredentials(),
			a.guess && a.err != nil && status.Code/100 != 4,
			errors.Is(a.err, ErrOtherAgent),
			!a.guess && a.endpointPath == "" && a.err == nil,
			!a.guess && !status.isAbsent() && a.err != nil,
			!a.guess,
			true,
		}, true)
	}
	return slices.MinFunc(attempts, func(a, b attempt) int { return cmp.Compare(rank(a), rank(b)) })
}
