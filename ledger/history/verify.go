package history

import (
	"bytes"
	"cmp"
	"encoding/hex"
	"errors"
	"fmt"
	"slices"
	"time"

	peerv1 "github.com/a2a-node/a2a-node/proto/a2anode/peer/v1"
	"github.com/a2a-node/a2a-node/record"
	"github.com/a2a-node/a2a-node/signing"
)

// A Report describes a history that is sound, and that a voter has signed for whole.
type Report struct {
	Fleet   string `json:"fleet"`
	FleetID string `json:"fleetId"`
	Entries uint64 `json:"entries"`
	Head    string `json:"head"`
	// Covered is the last entry, for which a voter signed at CoveredAt. The history
	// may have gone on since.
	Covered   uint64    `json:"covered"`
	CoveredAt time.Time `json:"coveredAt"`
	// Checkpoints counts those that match, and Voters those who signed them.
	Checkpoints int `json:"checkpoints"`
	Voters      int `json:"voters"`
	// SetAside lists the checkpoints that the history was not held to.
	SetAside []SetAside `json:"setAside"`
	// Lost counts entries that are not in this history, and that a voter had in an
	// earlier epoch or a second ledger.
	Lost uint64 `json:"lost,omitzero"`
	// Withheld counts the entries that were checked without their card.
	Withheld uint64 `json:"withheld,omitzero"`
}

// SetAside is a checkpoint that was not used, and why.
type SetAside struct {
	Voter  string `json:"voter"`
	Index  uint64 `json:"index"`
	Reason string `json:"reason"`
}

// A Verifier checks a whole history, entry by entry, in memory that does not grow
// with it.
type Verifier struct {
	fleet   *signing.Fleet
	charter *record.Verified // the latest known
	root    *record.Verified // likewise
	heads   []*head          // by index
	pending []*head          // the end of heads, which no entry has reached yet

	entries  uint64
	hash     []byte
	matched  uint64 // the last entry that matched a head
	withheld uint64
}

// A head is a verified checkpoint.
type head struct {
	*peerv1.Checkpoint
	record   *record.Verified
	revoked  bool
	matching bool
}

// NewVerifier returns a verifier that holds a history to anchors: the charter,
// checkpoints and revocations that a node has by gossip. Get them before the
// history, so that they are never ahead of one that grows.
func NewVerifier(fleet *signing.Fleet, anchors []*peerv1.Entry) (*Verifier, error) {
	v := &Verifier{fleet: fleet}
	var others []*record.Verified
	for i, anchor := range anchors {
		rec, err := openProof(fleet, anchor)
		switch {
		case err != nil:
			return nil, fmt.Errorf("anchor %d was changed or forged: %w", i+1, err)
		case rec.GetCheckpoint() != nil:
			v.heads = append(v.heads, &head{Checkpoint: rec.GetCheckpoint(), record: rec})
		case rec.GetRoot() != nil:
			others = slices.Insert(others, 0, rec) // It says which of the rest count.
		default:
			others = append(others, rec)
		}
	}
	slices.SortStableFunc(v.heads, func(a, b *head) int { return cmp.Compare(a.GetIndex(), b.GetIndex()) })
	v.heads = slices.DeleteFunc(v.heads, func(h *head) bool { return h.GetIndex() == 0 })
	v.pending = v.heads
	for _, rec := range others {
		v.heed(rec)
	}
	if v.charter == nil {
		return nil, errors.New("the fleet has no ledger, and so no history\n  found one with `a2a-node ledger init`")
	}
	return v, nil
}

// heed takes in what the root has said of the ledger and its voters.
func (v *Verifier) heed(rec *record.Verified) {
	if record.RetirementIn(v.root).Check(rec) != nil {
		return
	}
	if rec.GetRoot() != nil {
		v.root = rec
	}
	if rec.GetCharter() != nil && (v.charter == nil || record.CompareCharters(&rec.Unverified, &v.charter.Unverified) > 0) {
		v.charter = rec
	}
	if rec.GetRevocation() != nil {
		for _, h := range v.heads {
			h.revoked = h.revoked || rec.Revokes(h.record.Signer)
		}
	}
}

// distrust says why the voter's signature does not count, or "" if it does.
func (v *Verifier) distrust(h *head) string {
	switch charter := v.charter.GetCharter(); {
	case record.RetirementIn(v.root).Bars(h.record.Signer):
		return "its credential is under a retired root"
	case h.revoked:
		return "its voter is revoked"
	case h.GetLedger() != charter.GetLedger():
		return "it is of another ledger"
	case slices.Contains(charter.GetRemoved(), h.GetNode()):
		return "its voter was removed"
	}
	return ""
}

// binds reports whether the history must reach h, and match it.
func (v *Verifier) binds(h *head) bool {
	return v.distrust(h) == "" && h.GetEpoch() == v.charter.GetCharter().GetEpoch()
}

// Promised is how many entries the voters have signed for.
func (v *Verifier) Promised() uint64 {
	for _, h := range slices.Backward(v.heads) {
		if v.binds(h) {
			return h.GetIndex()
		}
	}
	return 0
}

// Add checks the next entry. Stop at [Verifier.Promised]: later ones fail the history.
// After an error the verifier is of no further use.
func (v *Verifier) Add(entry Checked) error {
	switch index := entry.GetIndex(); {
	case index != v.entries+1:
		return fmt.Errorf("entry %d was removed or moved: entry %d stands in its place", v.entries+1, index)
	case index == 1 && len(entry.GetPrevious()) > 0:
		return errors.New("entry 1 names an entry before it: the start of the history was removed")
	case !bytes.Equal(entry.GetPrevious(), v.hash):
		return fmt.Errorf("entry %d does not follow from entry %d: one of them was changed, or moved there", index, v.entries)
	case entry.err != nil:
		return entry.err
	}
	v.entries, v.hash = entry.GetIndex(), Hash(entry.Entry)
	if entry.GetWithheld() {
		v.withheld++
	}
	v.heed(entry.record)
	return v.meetHeads()
}

// meetHeads compares the last entry with the heads that name it. A recovery may
// drop the end of an epoch, so that epoch's heads can vouch, but not accuse.
func (v *Verifier) meetHeads() error {
	since := v.matched + 1
	for ; len(v.pending) > 0 && v.pending[0].GetIndex() == v.entries; v.pending = v.pending[1:] {
		h := v.pending[0]
		h.matching = bytes.Equal(h.GetHash(), v.hash)
		switch {
		case v.distrust(h) != "":
		case h.matching:
			v.matched = v.entries
		case v.binds(h):
			return fmt.Errorf("entry %d is not the one that voter %s signed for at %s: the history was rewritten between entries %d and %[1]d",
				v.entries, h.GetNode(), record.Stamp(h.record.Time()), since)
		}
	}
	return nil
}

// Finish checks that the history is whole, and says what vouches for it.
func (v *Verifier) Finish() (*Report, error) {
	report := &Report{Fleet: v.fleet.Name(), FleetID: v.fleet.ID(), Entries: v.entries, Head: hex.EncodeToString(v.hash), Withheld: v.withheld}
	voters := make(map[string]bool)
	for _, h := range slices.Backward(v.heads) {
		reason := v.distrust(h)
		switch {
		case reason == "" && h.matching:
			if lost := h.GetLostEntries(); lost > 0 && !voters[h.GetNode()] {
				report.Lost = max(report.Lost, lost)
			}
			report.count(h)
			voters[h.GetNode()] = true
		case v.binds(h):
			return nil, fmt.Errorf("the history is cut short: it ends at entry %d, and voter %s signed for entry %d at %s",
				v.entries, h.GetNode(), h.GetIndex(), record.Stamp(h.record.Time()))
		default:
			reason = cmp.Or(reason, fmt.Sprintf("it is of epoch %d, and a recovery has lost or replaced that entry", h.GetEpoch()))
			report.SetAside = append(report.SetAside, SetAside{Voter: h.GetNode(), Index: h.GetIndex(), Reason: reason})
		}
	}
	report.Voters = len(voters)
	if report.Voters == 0 {
		return nil, fmt.Errorf("no voter in good standing has signed for any of the %d entries, so nothing shows that they are the whole history\n"+
			"  check `a2a-node ledger status`, and read the history again once a voter is in contact", v.entries)
	}
	if report.Covered < v.entries {
		return nil, fmt.Errorf("no voter has signed for entries %d to %d, so some may have been removed or moved\n"+
			"  check `a2a-node ledger status`, and read the history again", report.Covered+1, v.entries)
	}
	return report, nil
}

func (r *Report) count(h *head) {
	r.Checkpoints++
	if at := h.record.Time().UTC(); h.GetIndex() > r.Covered || h.GetIndex() == r.Covered && at.After(r.CoveredAt) {
		r.Covered, r.CoveredAt = h.GetIndex(), at
	}
}
