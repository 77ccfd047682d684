package history_test

import (
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/go-json-experiment/json/jsontext"
	"golang.org/x/text/encoding/unicode"
)

func TestAnExportVerifiesHoweverItWasSaved(t *testing.T) {
	b := sampleLedger()
	export, want := b.export(""), must(b.verify())
	var sorted strings.Builder
	for line := range strings.Lines(export) {
		value := jsontext.Value(line)
		check(value.Canonicalize())
		sorted.WriteString(string(value) + "\n")
	}
	for name, saved := range map[string]string{
		"as written":  export,
		"BOM":         "\ufeff" + export,
		"CRLF":        strings.ReplaceAll(export, "\n", " \r\n\r\n"),
		"UTF-16":      must(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(export)),
		"no newline":  strings.TrimSpace(export),
		"sorted keys": sorted.String(),
	} {
		if got, err := b.verifyExport(saved); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %+v, %v", name, got, err)
		}
	}
}

func TestReadableFieldsMustAgreeWithTheProof(t *testing.T) {
	b := sampleLedger()
	export := b.export("")
	for _, c := range []struct{ old, new, want string }{
		{`"credential":"pay/test"`, `"credential":"ops/test"`, `line 3: entry 2 was changed: its "credential" reads "ops/test"`},
		{`"version":"1.1.0"`, `"version":"6.6.6"`, `entry 3 was changed: its "instance.version"`},
		{`"new":"1.1.0"`, `"new":"1.0.1"`, `entry 3 was changed: its "instance.changes"`},
		{`"action":"withdrew",`, ``, `entry 5 was changed: its "action" reads nothing`},
		{`"action":"applied",`, `"action":"applied","approvedBy":"security",`, `entry 6 was changed: its "approvedBy"`},
		{`"action":"applied",`, `"action":"left","action":"applied",`, `what follows entry 5 is damaged`},
		{`"fleet":"acme"`, `"fleet":"globex"`, `line 1: it names fleet "globex"`},
		{`"entries":7`, `"entries":6`, `does not name entry 7`},
	} {
		_, err := b.verifyExport(strings.Replace(export, c.old, c.new, 1))
		expectError(t, err, c.want)
	}
}

func TestNoLineOfAnExportCanBeDroppedMovedOrCut(t *testing.T) {
	b := sampleLedger()
	lines := slices.Collect(strings.Lines(b.export("")))
	for i, line := range lines {
		moved, j := slices.Clone(lines), (i+1)%len(lines)
		moved[i], moved[j] = moved[j], moved[i]
		for what, edited := range map[string][]string{
			"dropped":    slices.Concat(lines[:i], lines[i+1:]),
			"doubled":    slices.Concat(lines[:i+1], lines[i:]),
			"moved":      moved,
			"cut before": lines[:i],
			"cut within": slices.Concat(lines[:i], []string{line[:len(line)/2]}),
		} {
			if _, err := b.verifyExport(strings.Join(edited, "")); err == nil {
				t.Errorf("it passes with line %d %s", i+1, what)
			}
		}
	}
}

func TestAnExportWithAFalseLastLineIsCutShort(t *testing.T) {
	b := sampleLedger()
	b.entries = b.entries[:5]
	_, err := b.verifyExport(b.export(""))
	expectError(t, err, "cut short: it ends at entry 5, and voter "+voter1+" signed for entry 7")
}

func TestAnExportCannotVouchForItself(t *testing.T) {
	b := sampleLedger()
	_, err := b.verifyExport(sampleLedger().export(""))
	expectError(t, err, "the trusted root is")
	_, err = b.verifyExport(b.export("pay/scorer"))
	expectError(t, err, "its chain cannot be checked")
}

func TestAnExportWithAnEntryRemovedAndRelinkedFailsUnderAnOlderHead(t *testing.T) {
	b := newTestLedger()
	b.publish(nodeA, 1, "1.0.0")
	b.signHead(voter1)
	b.publish(nodeB, 1, "6.6.6")
	b.publish(nodeA, 2, "1.1.0")
	b.entries = slices.Delete(b.entries, 2, 3)
	b.rechain()
	_, err := b.verifyExport(b.export(""))
	expectError(t, err, "no voter has signed for entries 3 to 3")
}

func TestAWithheldCardIsCountedAndLendsItsEntryNoFalseField(t *testing.T) {
	b := sampleLedger()
	entry := b.entries[2]
	entry.Body, entry.Withheld, entry.MaskedCard = nil, true, []byte(`{"version":"6.6.6"}`)
	export := b.export("")
	if r := must(b.verifyExport(export)); r.Withheld != 1 || strings.Contains(export, "6.6.6") {
		t.Errorf("the report is %+v, of:\n%s", r, export)
	}
	_, err := b.verifyExport(strings.Replace(export, `"withheld":true`, `"withheld":true,"version":"6.6.6"`, 1))
	expectError(t, err, `its "instance.version"`)
	entry.Record.Signature[9]++
	_, err = b.verify()
	expectError(t, err, "entry 3 was changed")
}

// FuzzVerifyExport splices text into an export. Keys are new in each process, so
// whole exports would make poor seeds.
func FuzzVerifyExport(f *testing.F) {
	b := sampleLedger()
	export, want := b.export(""), must(b.verify())
	f.Add(uint16(0), uint16(0), " \n")
	f.Add(uint16(0), uint16(len(export)), `{"format":"a2a-node history 1"}`)
	for at := 0; at < len(export); at += 997 {
		f.Add(uint16(at), uint16(1), "null")
	}
	f.Fuzz(func(t *testing.T, at, length uint16, text string) {
		from := int(at) % len(export)
		got, err := b.verifyExport(export[:from] + text + export[min(from+int(length), len(export)):])
		if err == nil && (got.Head != want.Head || got.Entries != want.Entries) {
			t.Errorf("another history passes: %+v", got)
		}
	})
}
