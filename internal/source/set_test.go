package source

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"testing/synctest"
	"time"
)

func TestLoadWaitsForAllSilentAgentsAtOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := new(site).set(cardPath, hanging).set("/health", hanging).set("/a.json", card("a"))
		silent := slices.Repeat([]Spec{{Location: agentURL, Health: healthURL}}, 20)
		r := newRig(t, append(silent, Spec{Location: agentURL + "/a.json"})...).on(s)
		start := time.Now()
		check(t, r.Load(t.Context()))
		if took := time.Since(start); took != 2*time.Second {
			t.Errorf("Load took %s", took)
		}
		r.want("up a@1")
	})
}

func TestFailedLoadNamesTheCauseAndDeclaresNothing(t *testing.T) {
	dir := t.TempDir()
	in := func(name string) string { return filepath.Join(dir, name) }
	good := write(t, in("good.json"), card("a"))
	for i := range maxErrorsShown + 2 {
		write(t, in(fmt.Sprintf("many/%d.json", i)), "{")
	}
	check(t, os.Truncate(write(t, in("huge.json"), ""), maxFileSize+1))

	for want, spec := range map[string]Spec{
		"starts with http://":         {Location: "localhost:8000"},
		"bad.json: line 2":            {Location: write(t, in("bad.json"), "{\n,")},
		"--public-url":                {Location: write(t, in("nowhere.json"), `{"name":"b"}`)},
		"good.json and in " + dir:     {Location: write(t, in("twin.json"), card("A!"))},
		"and 2 more":                  {Location: in("many")},
		"limit for a file":            {Location: in("huge.json")},
		"not a regular file":          {Location: os.DevNull},
		"is a folder":                 {Location: dir, Name: "b"},
		"here are 2":                  {Location: write(t, in("two.json"), "["+card("b")+","+card("c")+"]"), Name: "d"},
		"health check is not a well-": {Location: good, Health: "localhost/health"},
	} {
		synctest.Test(t, func(t *testing.T) {
			r := newRig(t, Spec{Location: good}, spec)
			wantError(t, r.Load(t.Context()), want)
			r.want()
		})
	}
}

func TestLoadStopsOnARefusalOrCancellation(t *testing.T) {
	path := write(t, filepath.Join(t.TempDir(), "a.json"), card("a"))
	r := newRig(t, Spec{Location: path})
	r.refuse("a")
	wantError(t, r.Load(t.Context()), path, "the name is taken")

	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if err := newRig(t, Spec{Location: path}).Load(ctx); !errors.Is(err, context.Canceled) {
		t.Errorf("error = %v", err)
	}
}

func TestEmptyFolderIsDeclaredSoThatEarlierCardsGo(t *testing.T) {
	r := newRig(t, Spec{Location: t.TempDir()})
	check(t, r.Load(t.Context()))
	r.want("up")
}

func TestOptionsPublishOneCardTwice(t *testing.T) {
	const public = "https://b.example"
	path := write(t, filepath.Join(t.TempDir(), "a.json"), `{"name":"a","version":"1"}`)
	r := newRig(t, Spec{Location: path, PublicURL: "https://a.example"}, Spec{Location: path, Name: "Agent B", PublicURL: public})
	check(t, r.Load(t.Context()))
	if d := r.declarations()[1]; d.Source != r.IDs()[1] || d.Placement.PublicURL != public {
		t.Errorf("declared %+v", d)
	}
	r.want("up a@1", "up agent-b@1")
}

func TestIDsAreDistinctAndOutliveSpellingsAndSecrets(t *testing.T) {
	dir := t.TempDir()
	t.Chdir(dir)
	got := newRig(t,
		Spec{Location: "./cards/", Health: healthURL},
		Spec{Location: "a.json", Name: "b"},
		Spec{Location: "http://user:old@localhost/?agent=1"},
		Spec{Location: "http://localhost?agent=2"},
	).IDs()
	want := []string{filepath.Join(dir, "cards"), filepath.Join(dir, "a.json;name=b"), agentURL, agentURL + " (2)"}
	if !slices.Equal(got, want) {
		t.Errorf("IDs = %q, want %q", got, want)
	}
}

func TestRefusedFileOfAFolderIsNamedAtLoad(t *testing.T) {
	dir := t.TempDir()
	write(t, filepath.Join(dir, "a.json"), card("a"))
	path := write(t, filepath.Join(dir, "second.json"), card("b"))
	r := newRig(t, Spec{Location: dir})
	r.refuse("b")
	wantError(t, r.Load(t.Context()), "cannot publish from "+path)
}

func TestCardThatTheNodeRefusesFromAURLDoesNotStopLoad(t *testing.T) {
	url := serve(t, serving(card("a")))
	r := newRig(t, Spec{Location: url})
	r.refuse("a")
	check(t, r.Load(t.Context()))
	wantError(t, r.err(), url, "the name is taken")
}
