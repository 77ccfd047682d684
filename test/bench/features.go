package main

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
)

// A feature is one thing that users ask of a node.
type feature struct {
	name string
	// want is a part of every right answer.
	want func(sample) string
	// isWrite has the ceiling put the request on disk.
	isWrite bool
	// followsChange has a card change before each use, so that no answer can have been kept.
	followsChange bool
}

// action is the name under which interfaces have it.
func (f feature) action() string {
	name, _, _ := strings.Cut(f.name, " ")
	return name
}

func features() []feature {
	id, fixed := func(s sample) string { return s.ID }, func(text string) func(sample) string {
		return func(sample) string { return text }
	}
	return []feature{
		{name: "find", want: id},
		{name: "search", want: fixed("/")},
		{name: "get", want: id},
		{name: "why", want: fixed("returned")},
		{name: "tags", want: fixed("domain-")},
		{name: "watch", want: id},
		{name: "wait", want: fixed(echoAgent)},
		{name: "call", want: fixed(echoText)},
		{name: "policy", want: id},
		{name: "audit", want: func(s sample) string { return path.Base(s.ID) }},
		{name: "catalog", want: id},
		{name: "export", want: id},
		{name: "open", want: fixed("/")},
		// The rest add to the history, which would slow an export.
		{name: "tags after a change", want: fixed("domain-"), followsChange: true},
		{name: "check", want: fixed("verdict="), followsChange: true},
		{name: "publish", want: fixed("posted-"), isWrite: true},
		{name: "enrol", want: fixed("enrolled-"), isWrite: true},
	}
}

// An action uses a feature once, and says how long that took.
type action func(context.Context, sample) (answer []byte, took time.Duration, err error)

func timed(use func(context.Context, sample) ([]byte, error)) action {
	return func(ctx context.Context, s sample) ([]byte, time.Duration, error) {
		began := time.Now()
		answer, err := use(ctx, s)
		return answer, time.Since(began), err
	}
}

// An accessPath is one interface to a node.
type accessPath struct {
	name    string
	actions map[string]action
	// ceiling has the plainest client of that kind fetch a URL, or post it a body.
	ceiling func(url string, body []byte) action
	// pageCeiling takes its place for the opening of the page, and loads the URL as one.
	pageCeiling func(url string, body []byte) action
	// overHTTP is set if what crosses its connection is the HTTP API's answer, and not what its actions return.
	overHTTP bool
}

const bareName = "bare"

func measureFeatures(ctx context.Context, l *lab) (rows []row, _ error) {
	for _, agents := range []int{100, pick(l, manyNamespaces, 1) * namespaceSize} {
		l.clear()
		s, err := l.newStage(ctx, agents)
		if err != nil {
			return nil, err
		}
		paths, err := l.accessPaths(ctx, s)
		if err != nil {
			return nil, err
		}
		peers, err := l.peersOf(ctx, s)
		if err != nil {
			return nil, err
		}
		for _, f := range features() {
			for _, via := range paths {
				if via.actions[f.action()] == nil {
					continue
				}
				name := fmt.Sprintf("%s, %s, %s", f.name, via.name, humanize.Comma(int64(agents)))
				lacks := func(peer accessPath) bool { return peer.actions[f.name] == nil }
				compared, err := s.compare(ctx, name, f, via, slices.DeleteFunc(slices.Clone(peers[via.name]), lacks), pick(l, 5, 3))
				if err != nil {
					return nil, fmt.Errorf("%s: %w", name, err)
				}
				rows = append(rows, compared...)
			}
		}
	}
	return rows, nil
}

// compare has a feature, its ceiling and its peers take turns, and returns a row for the ceiling and for each peer.
// One that takes seconds gets a single round.
func (s *stage) compare(ctx context.Context, name string, f feature, via accessPath, peers []accessPath, rounds int) ([]row, error) {
	use, ceiling, key := via.actions[f.action()], via.ceiling, via.name+"/"+f.action()
	switch {
	case f.name == "open":
		ceiling, key = via.pageCeiling, httpName+"/search"
	case via.overHTTP:
		key = httpName + "/" + f.action()
	}
	if f.followsChange {
		use = s.afterChange(use)
	}
	var body []byte
	if f.isWrite {
		body = postedCard(0)
	}
	rows := []row{{Name: name, Unit: "ms", Peer: bareName, Target: atMost(3)}}
	others := []action{ceiling(s.answers.url(key), body)}
	for _, peer := range peers {
		rows, others = append(rows, row{Name: name, Unit: "ms", Peer: peer.name}), append(others, peer.actions[f.name])
	}
	for range rounds {
		millis, answer, err := s.timeRound(ctx, use, f.want)
		if err == nil && !via.overHTTP {
			err = s.answers.put(ctx, key, answer)
		}
		if err != nil {
			return nil, err
		}
		for i, other := range others {
			want := f.want
			if rows[i].Peer == bareName {
				want = func(sample) string { return "" }
			}
			theirs, _, err := s.timeRound(ctx, other, want)
			if err != nil {
				return nil, fmt.Errorf("%s: %w", rows[i].Peer, err)
			}
			rows[i].Ours, rows[i].Theirs = append(rows[i].Ours, millis), append(rows[i].Theirs, theirs)
		}
		if millis > 3000 {
			break
		}
	}
	return rows, nil
}

func (s *stage) afterChange(use action) action {
	return func(ctx context.Context, next sample) ([]byte, time.Duration, error) {
		if _, err := s.node.Publish(ctx, fmt.Appendf(nil, changedCard, s.samples)); err != nil {
			return nil, 0, err
		}
		return use(ctx, next)
	}
}

// timeRound returns the median time of some uses, each with the next sample, and the answer of median size.
func (s *stage) timeRound(ctx context.Context, use action, want func(sample) string) (millis float64, answer []byte, _ error) {
	const maxUses, enough = 50, 100 * time.Millisecond
	var times []float64
	var answers [][]byte
	for began := time.Now(); len(times) < maxUses && time.Since(began) < enough; {
		next := s.nextSample()
		answer, took, err := use(ctx, next)
		if err != nil {
			return 0, nil, err
		}
		if len(answer) == 0 || !bytes.Contains(answer, []byte(want(next))) {
			return 0, nil, fmt.Errorf("the answer for %s lacks %q: %.500s", next.ID, want(next), answer)
		}
		times, answers = append(times, took.Seconds()*1000), append(answers, answer)
	}
	slices.SortFunc(answers, func(a, b []byte) int { return cmp.Compare(len(a), len(b)) })
	return median(times), answers[len(answers)/2], nil
}
