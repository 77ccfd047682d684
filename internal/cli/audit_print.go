package cli

import (
	"fmt"
	"io"
	"strconv"
	"strings"
	"time"

	"github.com/a2a-node/a2a-node/ledger/history"
)

const (
	// auditPageSize is how many events are held back, to align them.
	auditPageSize = 100
	// maxShownValue is how many characters of a changed value are printed.
	maxShownValue = 200
	// notableDelay is the least time from signing to recording that is pointed out.
	notableDelay = time.Minute
)

// An auditPrinter prints a row for each event, and its details indented below.
type auditPrinter struct {
	w       io.Writer
	table   *table
	details [][]string // for each row of the table
	events  int
}

func newAuditPrinter(w io.Writer) *auditPrinter {
	return &auditPrinter{w: w, table: newTable("ENTRY", "TIME", "CREDENTIAL", "KEY", "NODE", "ACTION", "WHAT"), details: [][]string{nil}}
}

func (p *auditPrinter) empty() bool { return p.events == 0 }

func (p *auditPrinter) add(e *history.Event) error {
	node := "-"
	if e.Instance != nil {
		node = orDash(e.Instance.Node)
	} else if e.Enrolment != nil {
		node = e.Enrolment.NodeID
	}
	what, details := describeAuditEvent(e)
	if e.RecordedAt.Sub(e.SignedAt).Abs() >= notableDelay {
		details = append(details, "signed at "+formatTime(e.SignedAt))
	}
	p.table.add(strconv.FormatUint(e.Index, 10), formatTime(e.RecordedAt), e.Credential, fmt.Sprintf("%.12s", e.CredentialID), node, string(e.Action), what)
	p.details = append(p.details, details)
	if p.events++; p.events%auditPageSize == 0 {
		return p.flush()
	}
	return nil
}

func (p *auditPrinter) flush() error {
	if p.empty() {
		return nil
	}
	var page strings.Builder
	for row := range strings.Lines(p.table.String()) {
		page.WriteString(row)
		for _, detail := range p.details[0] {
			page.WriteString("       " + printable(detail) + "\n")
		}
		p.details = p.details[1:]
	}
	p.table.rows = nil
	_, err := io.WriteString(p.w, page.String())
	return err
}

func describeAuditEvent(e *history.Event) (what string, details []string) {
	switch {
	case e.Instance != nil && e.Instance.Sealed:
		namespace, label, _ := strings.Cut(e.Instance.Agent, "/")
		return fmt.Sprintf("a private agent of %s, %.9s", namespace, label), describeCardChanges(e.Instance)
	case e.Instance != nil:
		i := e.Instance
		return strings.Join(strings.Fields(fmt.Sprintf("%s %.60s %.19s", i.Agent, i.Version, i.Digest)), " "), describeCardChanges(i)
	case e.Enrolment != nil:
		return e.Enrolment.Credential, describeEnrolment(e.Enrolment)
	case e.Partner != nil:
		return describePartnerEvent(e.Partner)
	case e.Policy != nil:
		for line := range strings.Lines(printableDocument(e.Policy.Text)) {
			details = append(details, strings.TrimSpace("| "+line))
		}
		return fmt.Sprint("policy ", e.Policy.Version), details
	case e.Action == history.Rotated:
		return fmt.Sprintf("to root %d, %.12s", len(e.Root.Roots), e.CredentialID), nil
	case e.Action == history.Retired:
		return fmt.Sprintf("every root before root %d, but for %s and %s", len(e.Root.Roots), countOf(e.Root.Adopted, "intermediate"), countOf(e.Root.Kept, "record")), nil
	case e.Action == history.Removed:
		return "voter " + strings.Join(e.Charter.Removed, ", "), nil
	case e.Charter != nil:
		return fmt.Sprintf("the ledger, epoch %d, on %s", e.Charter.Epoch, e.Charter.Founder), nil
	case e.Revocation.Namespace != "":
		return fmt.Sprintf("namespace %s, as issued before %s", e.Revocation.Namespace, formatTime(e.Revocation.IssuedBefore)), nil
	}
	return "key " + e.Revocation.CredentialID, nil
}

func describePartnerEvent(p *history.Partner) (what string, details []string) {
	for _, export := range p.Exports {
		details = append(details, "exports "+export)
	}
	for _, allowed := range p.Allow {
		details = append(details, "allows calls to "+allowed)
	}
	return fmt.Sprintf("%s, root %.12s", p.Name, p.FleetID), details
}

func describeEnrolment(e *history.Enrolment) []string {
	ground := fmt.Sprintf("for %.200s, from %s, under intermediate %.12s", e.Ground, e.Address, e.IssuerID)
	if e.Invitation != "" && !strings.Contains(e.Ground, e.Invitation) {
		ground += ", with invitation " + e.Invitation
	}
	return []string{"key " + e.CredentialID, ground}
}

func describeCardChanges(i *history.Instance) (lines []string) {
	if i.VisibleTo != nil {
		lines = append(lines, describeAudience(i))
	} else if i.StaysPrivate {
		lines = append(lines, "only the public card; a private one has taken its place")
	}
	if i.MissingRevisions > 0 && i.VisibleTo != nil {
		lines = append(lines, fmt.Sprintf("gap: %d of this node's revisions before this entry never reached the history, or were for another audience", i.MissingRevisions))
	} else if i.MissingRevisions > 0 {
		lines = append(lines, fmt.Sprintf("gap: %d of this node's revisions before this entry never reached the history", i.MissingRevisions))
	}
	if i.Withheld {
		holders := "every node"
		if i.VisibleTo != nil {
			holders += " of its audience"
		}
		lines = append(lines, "this card holds a secret, which is masked here; rotate it, since "+holders+" has had it")
	} else if i.Replaces != "" && len(i.Changes) == 0 {
		lines = append(lines, fmt.Sprintf("replaces %.19s, which is too far back to compare; try `a2a-node audit %s`", i.Replaces, i.Agent))
	}
	for _, change := range i.Changes {
		switch before, after := abridgeValue(change.Old), abridgeValue(change.New); {
		case before == "":
			lines = append(lines, fmt.Sprintf("+ %s: %s", change.Path, after))
		case after == "":
			lines = append(lines, fmt.Sprintf("- %s: %s", change.Path, before))
		default:
			lines = append(lines, fmt.Sprintf("~ %s: %s -> %s", change.Path, before, after))
		}
	}
	if i.MoreChanges > 0 {
		lines = append(lines, fmt.Sprintf("and %d more changes", i.MoreChanges))
	}
	return lines
}

func describeAudience(i *history.Instance) string {
	line := "visible to " + strings.Join(i.VisibleTo, ", ")
	switch {
	case i.WasVisibleTo != nil:
		line += "; it was visible to " + strings.Join(i.WasVisibleTo, ", ")
	case i.WasPublic:
		line += "; it was public"
	}
	if i.Sealed {
		line += "; this node cannot read it"
	}
	return line
}

func abridgeValue(value []byte) string {
	shown := fmt.Sprintf("%.*s", maxShownValue, value)
	if len(shown) < len(value) {
		shown += "…"
	}
	return shown
}
