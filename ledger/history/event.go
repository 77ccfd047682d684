package history

import "time"

// An Action is what an entry did.
type Action string

// The actions of nodes, and then those of the root.
const (
	Published Action = "published"
	Changed   Action = "changed"
	Withdrew  Action = "withdrew"
	// Resealed is a private card under a new key, which is otherwise the same. Only its audience can check that.
	Resealed Action = "resealed"
	// Left is a withdrawal by a node that stopped.
	Left     Action = "left"
	Enrolled Action = "enrolled"

	Revoked   Action = "revoked"
	Applied   Action = "applied"
	Founded   Action = "founded"
	Removed   Action = "removed"
	Recovered Action = "recovered"
	Rotated   Action = "rotated"
	Retired   Action = "retired"
	// Partnered adds a partner or changes its terms, and Unpartnered removes it.
	Partnered   Action = "partnered"
	Unpartnered Action = "unpartnered"
)

// An Event is an entry as people read it. All of it follows from the proofs of
// that entry and the ones before.
type Event struct {
	Index uint64 `json:"index"`
	// RecordedAt is by the ledger's clock, and SignedAt by the signer's.
	RecordedAt time.Time `json:"recordedAt"`
	SignedAt   time.Time `json:"signedAt"`
	Action     Action    `json:"action"`
	// Credential is NAMESPACE/LABEL, or "root".
	Credential   string `json:"credential"`
	CredentialID string `json:"credentialId"`

	// One of these is set.
	Instance   *Instance   `json:"instance,omitzero"`
	Enrolment  *Enrolment  `json:"enrolment,omitzero"`
	Revocation *Revocation `json:"revocation,omitzero"`
	Policy     *Policy     `json:"policy,omitzero"`
	Charter    *Charter    `json:"charter,omitzero"`
	Root       *Root       `json:"root,omitzero"`
	Partner    *Partner    `json:"partner,omitzero"`

	Hash string `json:"hash"`
}

// An Instance is what a node published or withdrew.
type Instance struct {
	Agent    string `json:"agent"`
	Node     string `json:"node"`
	NodeID   string `json:"nodeId"`
	Region   string `json:"region"`
	Version  string `json:"version,omitzero"`
	Digest   string `json:"digest,omitzero"`
	Revision uint64 `json:"revision"`
	// MissingRevisions counts this node's cards, since its last entry for the
	// agent, that never reached the history.
	MissingRevisions uint64 `json:"missingRevisions,omitzero"`

	// Replaces is the digest of this node's last card or, if it had none, of the
	// agent's. It is empty if that is the same card.
	Replaces string `json:"replaces,omitzero"`
	// Changes is empty if the replaced card is too far back to be remembered, or
	// differs only in a secret.
	Changes     []Change `json:"changes,omitzero"`
	MoreChanges int      `json:"moreChanges,omitzero"`
	// Withheld is set if the card holds a secret. Version and Changes then come from
	// a masked copy, which no signature covers. An export has no such copy.
	Withheld bool `json:"withheld,omitzero"`

	// VisibleTo is the audience of a private instance, and WasVisibleTo the one that it replaces, if that differs.
	VisibleTo    []string `json:"visibleTo,omitzero"`
	WasVisibleTo []string `json:"wasVisibleTo,omitzero"`
	// WasPublic is set if this node published the agent to all before.
	WasPublic bool `json:"wasPublic,omitzero"`
	// StaysPrivate is set on the withdrawal of a public card whose place a private one has taken.
	StaysPrivate bool `json:"staysPrivate,omitzero"`
	// Sealed is set if it is private and has not been opened. Agent then has a label for a name: "#" and hex. Otherwise
	// the name and the card of a private instance are the word of the node that opened it.
	Sealed bool `json:"sealed,omitzero"`
}

// An Enrolment is a credential that an issuer made. Its certificates prove the first four fields, and
// the rest are the word of the event's credential.
type Enrolment struct {
	// Credential is NAMESPACE/LABEL.
	Credential   string `json:"credential"`
	CredentialID string `json:"credentialId"`
	Ground       string `json:"ground"`
	// IssuerID is the id of the intermediate's key.
	IssuerID   string `json:"issuerId"`
	NodeID     string `json:"nodeId"`
	Invitation string `json:"invitation,omitzero"`
	Address    string `json:"address"`
}

// A Revocation names a key, or a namespace's credentials issued before a time.
type Revocation struct {
	CredentialID string    `json:"credentialId,omitzero"`
	Namespace    string    `json:"namespace,omitzero"`
	IssuedBefore time.Time `json:"issuedBefore,omitzero"`
}

// A Policy is one version of the fleet's policy.
type Policy struct {
	Version uint64 `json:"version"`
	Text    string `json:"text"`
}

// A Charter is the root's signed description of the ledger.
type Charter struct {
	Ledger  string `json:"ledger"`
	Epoch   uint32 `json:"epoch"`
	Founder string `json:"founder"`
	// Removed lists the voters that this charter is the first to remove.
	Removed []string `json:"removed,omitempty"`
}

// A Root says which of the fleet's roots are in force.
type Root struct {
	// Roots is the key ids of them all, from the first. Retired counts from there too.
	Roots   []string `json:"roots"`
	Retired uint32   `json:"retired"`
	// Adopted and Kept count the intermediates and the records of retired roots that stay valid.
	Adopted int `json:"adopted"`
	Kept    int `json:"kept"`
}
