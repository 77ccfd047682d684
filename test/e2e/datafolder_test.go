package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestDataFolderOfAnotherNamespaceIsRefused(t *testing.T) {
	t.Parallel()
	for _, missing := range []string{"nothing", "node-id", "folder.json", "cache.db"} {
		f := newFleet(t, "acme")
		n := start(t, f, Spec{Name: "n", Namespace: "payments"})
		publish(t, n, card("Scorer", "1.0.0"))
		check(t, n.Stop())
		check(t, os.RemoveAll(filepath.Join(n.DataDir, missing)))
		failsSaying(t, n.Start(t.Context(), "--credential", issueAnother(t, f, "support")), "belongs to namespace")
		check(t, n.Start(t.Context()))
		findsAtOnce(t, n, "", "payments/scorer 1.0.0 up")
	}
}

func TestDataFolderOfALaterReleaseIsRefusedByName(t *testing.T) {
	t.Parallel()
	for file, later := range map[string]string{"folder.json": `{"format": 2}`, "posted.backup": "\x08\x02"} {
		n := start(t, newFleet(t, "acme"), Spec{Name: "n", Namespace: "payments"})
		check(t, n.Stop())
		check(t, os.WriteFile(filepath.Join(n.DataDir, file), []byte(later), 0o600))
		failsSaying(t, n.Start(t.Context()), file+" has format 2")
	}
}

// backUp copies a stopped node's folder, and returns what puts the copy in its place.
func backUp(t *testing.T, n *Node) (restore func()) {
	t.Helper()
	backup := t.TempDir()
	check(t, os.CopyFS(backup, os.DirFS(n.DataDir)))
	return func() {
		check(t, os.RemoveAll(n.DataDir))
		check(t, os.CopyFS(n.DataDir, os.DirFS(backup)))
	}
}

func TestRestoreKeepsTheNewestCardsThatCanBeHadAndNamesTheRest(t *testing.T) {
	t.Parallel()
	f := newFleet(t, "acme")
	reader := start(t, f, Spec{Name: "reader", Namespace: "support"})
	owner := start(t, f, Spec{Name: "owner", Namespace: "payments", Join: []*Node{reader}})
	for _, name := range []string{"Changed", "Kept", "Withdrawn"} {
		publish(t, owner, card(name, "1.0.0"))
	}
	check(t, owner.Stop())
	restore := backUp(t, owner)
	check(t, owner.Start(t.Context()))
	publish(t, owner, card("Changed", "2.0.0"))
	publish(t, owner, card("Added", "1.0.0"))
	_, err := owner.Run(t.Context(), "withdraw", "payments/withdrawn")
	check(t, err)
	awaitFound(t, reader, "", "payments/added 1.0.0 up", "payments/changed 2.0.0 up", "payments/kept 1.0.0 up")
	check(t, owner.Stop())

	restore()
	check(t, owner.Start(t.Context()))
	awaitFound(t, reader, "", "payments/changed 1.0.0 up", "payments/kept 1.0.0 up")
	awaitComplaint(t, owner, "last stopped: added (sha256:")
	awaitComplaint(t, owner, "older ones in their place: changed (sha256:")

	publish(t, owner, card("Changed", "2.0.0"))
	_, err = owner.Run(t.Context(), "withdraw", "payments/added")
	check(t, err)
	status, err := owner.Status(t.Context())
	if problems := strings.Join(status.GetProblems(), "\n"); err != nil || strings.Contains(problems, "has lost") {
		t.Errorf("the losses were made good, yet it says %q (%v)", problems, err)
	}
}

func TestCardsFromTheAPIOutliveACacheThatIsDeletedOrPutBackAfterACleanStop(t *testing.T) {
	t.Parallel()
	n := start(t, newFleet(t, "acme"), Spec{Name: "n", Namespace: "payments"})
	cache := filepath.Join(n.DataDir, "cache.db")
	publish(t, n, card("Changed", "1.0.0"))
	publish(t, n, card("Withdrawn", "1.0.0"))
	check(t, n.Stop())
	older, err := os.ReadFile(cache)
	check(t, err)
	check(t, n.Start(t.Context()))
	publish(t, n, card("Changed", "2.0.0"))
	_, err = n.Run(t.Context(), "withdraw", "payments/withdrawn")
	check(t, err)

	for _, harm := range []func() error{
		func() error { return os.Remove(cache) },
		func() error { return os.WriteFile(cache, older, 0o600) },
		func() error { return os.Truncate(cache, 100) },
	} {
		check(t, n.Stop())
		check(t, harm())
		check(t, n.Start(t.Context()))
		findsAtOnce(t, n, "", "payments/changed 2.0.0 up")
	}

	n.Kill()
	check(t, os.Remove(cache))
	check(t, n.Start(t.Context()))
	awaitComplaint(t, n, "the cache was missing")
}
