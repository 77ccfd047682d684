package preflight

import (
	"bytes"
	"fmt"
	"slices"
	"time"

	"go.yaml.in/yaml/v3"

	"github.com/a2a-node/a2a-node/agentcard"
)

// A Release is what a manifest says on its author's word.
type Release struct {
	ID, Owner, RollbackArtifact string
	// CardURL is empty for a card that was not fetched.
	CardURL string
}

type manifest struct {
	ReleaseID        string                    `yaml:"release_id"`
	ProtocolVersion  string                    `yaml:"protocol_version"`
	TestedAt         time.Time                 `yaml:"tested_at"`
	CardURL          string                    `yaml:"agent_card_url"`
	CardSHA256       string                    `yaml:"agent_card_sha256"`
	Bindings         []string                  `yaml:"bindings"`
	Capabilities     []string                  `yaml:"capabilities"`
	Result           string                    `yaml:"result"`
	Dev              bool                      `yaml:"dev,omitempty"`
	Checks           map[agentcard.Rule]string `yaml:"checks"`
	RollbackArtifact string                    `yaml:"rollback_artifact"`
	Owner            string                    `yaml:"owner"`
}

const (
	passed = "passed"
	warned = "warned"
	failed = "failed"
)

// Evidence returns a release manifest in YAML, with a document for each card.
// A rule is in it only if it found something or ran to the end.
func (r *Report) Evidence(release Release, now time.Time) ([]byte, error) {
	cards := r.Cards
	if len(cards) == 0 {
		cards = []*Card{{}} // A failed fetch is evidence too.
	}
	var out bytes.Buffer
	enc := yaml.NewEncoder(&out)
	enc.SetIndent(2)
	for _, card := range cards {
		if err := enc.Encode(r.manifest(card, release, now)); err != nil {
			return nil, fmt.Errorf("cannot encode the manifest: %w", err)
		}
	}
	err := enc.Close()
	return out.Bytes(), err
}

func (r *Report) manifest(card *Card, release Release, now time.Time) manifest {
	m := manifest{
		ReleaseID: release.ID, Owner: release.Owner, RollbackArtifact: release.RollbackArtifact, CardURL: release.CardURL,
		TestedAt: now.UTC().Truncate(time.Second), CardSHA256: r.SHA256, Dev: r.dev,
		Result: passed, Checks: map[agentcard.Rule]string{},
	}
	if card.facts != nil {
		m.ProtocolVersion, m.Capabilities = card.Interfaces[0].ProtocolVersion, card.facts.Capabilities
	}
	for _, in := range card.Interfaces {
		if !slices.Contains(m.Bindings, in.Binding) {
			m.Bindings = append(m.Bindings, in.Binding)
		}
	}
	for _, rule := range slices.Concat(r.ran, card.ran) {
		m.Checks[rule] = passed
	}
	for _, f := range slices.Concat(r.Findings, card.Findings) {
		if f.Severity == agentcard.SeverityError {
			m.Checks[f.Rule], m.Result = failed, failed
		} else if m.Checks[f.Rule] != failed {
			m.Checks[f.Rule] = warned
		}
	}
	return m
}
