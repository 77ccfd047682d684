package e2e

import (
	"bytes"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/a2a-node/a2a-node/cardstore"
)

// harms are ways to damage a cache file, each too wide to go unnoticed.
func harms() map[string]func(*os.File) error {
	garble := func(from int) func(*os.File) error {
		return func(f *os.File) error {
			noise := make([]byte, 64*os.Getpagesize())
			_, _ = rand.NewChaCha8([32]byte{}).Read(noise) // It cannot fail.
			_, err := f.WriteAt(noise, int64(from))
			return err
		}
	}
	return map[string]func(*os.File) error{
		"emptied":      func(f *os.File) error { return f.Truncate(0) },
		"truncated":    func(f *os.File) error { return f.Truncate(int64(3 * os.Getpagesize())) },
		"a bad header": garble(0),
		"bad pages":    garble(2 * os.Getpagesize()),
	}
}

func damage(t *testing.T, n *Node, harm func(*os.File) error) {
	t.Helper()
	file, err := os.OpenFile(filepath.Join(n.DataDir, cardstore.FileName), os.O_WRONLY, 0)
	check(t, err)
	check(t, errors.Join(harm(file), file.Close()))
}

func awaitSetAside(t *testing.T, n *Node) {
	t.Helper()
	awaitProblem(t, n, "damaged", "may need publishing again")
	kept, err := filepath.Glob(filepath.Join(n.DataDir, cardstore.FileName+".damaged-*"))
	if err != nil || len(kept) != 1 {
		t.Fatalf("set aside: %q, %v", kept, err)
	}
	awaitProblem(t, n, kept[0])
}

// publisherAndReader starts two nodes, the second of which has the first's agent on disk.
func publisherAndReader(t *testing.T, f *Fleet) (publisher, reader *Node) {
	t.Helper()
	publisher = start(t, f, Spec{Name: "publisher", Namespace: "payments", Flags: []string{"--card", cardFile(t, scorer())}})
	reader = start(t, f, Spec{Name: "reader", Namespace: "support", Join: []*Node{publisher}})
	awaitOnDisk(t, reader, "fraud-scorer")
	return publisher, reader
}

// The file is damaged between two runs. Only the next run tells of it.
func TestADamagedCacheIsSetAsideAndRefills(t *testing.T) {
	t.Parallel()
	for name, harm := range harms() {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			_, reader := publisherAndReader(t, newFleet(t, "acme"))
			reader.Kill()
			damage(t, reader, harm)
			check(t, reader.Start(t.Context()))
			awaitFound(t, reader, "tag=fraud", scorerUp)
			awaitSetAside(t, reader)

			check(t, reader.Stop())
			check(t, reader.Start(t.Context()))
			if problems := strings.Join(statusByCommand(t, reader).Problems, "\n"); strings.Contains(problems, "damaged") {
				t.Errorf("a later run still says: %s", problems)
			}
		})
	}
}

// The file is damaged under a running node, which writes a new one. Its own cards come
// from memory, and the others from its peer.
func TestDamageUnderARunningNodeLosesNothing(t *testing.T) {
	t.Parallel()
	for name, harm := range harms() {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			publisher, reader := publisherAndReader(t, newFleet(t, "acme"))
			damage(t, reader, harm)
			publish(t, reader, card("Later", "1.0.0"))
			awaitSetAside(t, reader)
			awaitFound(t, reader, "tag=fraud", scorerUp, "support/later 1.0.0 up")

			publisher.Kill()
			check(t, reader.Stop())
			check(t, reader.Start(t.Context()))
			awaitFound(t, reader, "tag=fraud", "support/later 1.0.0 up", scorerStale)
			_, err := reader.Get(t.Context(), "/v1/agents/support/desk")
			check(t, err)
		})
	}
}

// A second process is given the data folder of one that runs.
func TestASecondNodeOnADataFolderFailsAndNamesIt(t *testing.T) {
	t.Parallel()
	f := newFleet(t, "acme")
	first := start(t, f, Spec{Name: "first", Namespace: "payments"})
	began := time.Now()
	second, err := f.Start(t.Context(), Spec{Name: "second", Namespace: "payments", Flags: []string{"--data-dir", first.DataDir}})
	if err == nil || second.cmd.ProcessState.Success() {
		t.Fatalf("the second node did not fail: %v", err)
	}
	within(t, 2*time.Second, began, "it failed")
	check(t, mentions(second.Log(), first.DataDir, "in use"))

	publish(t, first, scorer())
	awaitFound(t, first, "", scorerUp)
}

// mountSmallDisk puts a file system of 2 MiB at dir, for a node of the fleet.
func mountSmallDisk(t *testing.T, f *Fleet, dir string) {
	t.Helper()
	check(t, os.MkdirAll(dir, 0o700))
	if _, err := output(exec.Command("mount", "-t", "tmpfs", "-o", "size=2m,mode=700", "tmpfs", dir)); err != nil {
		t.Skipf("this test needs Linux and the privilege to mount a tmpfs: %v", err)
	}
	t.Cleanup(func() {
		f.Close()
		_, err := output(exec.Command("umount", dir))
		check(t, err)
	})
}

// Another program fills the disk. The node is restarted before the space is freed.
func TestAFullDiskStopsOnlyPublishingUntilItIsFreed(t *testing.T) {
	t.Parallel()
	f := newFleet(t, "acme")
	mountSmallDisk(t, f, filepath.Join(f.dir, "nodes", "reader"))
	publisher, reader := publisherAndReader(t, f)
	ballast := filepath.Join(reader.DataDir, "ballast")
	if err := os.WriteFile(ballast, bytes.Repeat([]byte{1}, 4<<20), 0o600); !errors.Is(err, syscall.ENOSPC) {
		t.Fatalf("filling the disk gave %v", err)
	}

	own, news := bulky("Own", "1.0.0", 100<<10), "payments/news 1.0.0 up"
	publish(t, publisher, bulky("News", "1.0.0", 100<<10))
	refusesAndAnswers := func() {
		_, err := reader.Publish(t.Context(), own)
		check(t, mentions(fmt.Sprint(err), "507", reader.DataDir, "no space left"))
		awaitFound(t, reader, "tag=fraud", scorerUp, news)
		awaitProblem(t, reader, reader.DataDir, "free some space")
	}
	refusesAndAnswers()
	reader.Kill()
	check(t, reader.Start(t.Context()))
	refusesAndAnswers()

	check(t, os.Remove(ballast))
	eventually(t, func() error {
		if problems := statusByCommand(t, reader).Problems; len(problems) > 0 {
			return fmt.Errorf("status still says %q", problems)
		}
		return nil
	})
	awaitFound(t, publisher, "tag=fraud", scorerUp, news)
	publish(t, reader, own)
	awaitFound(t, publisher, "tag=fraud", scorerUp, news, "support/own 1.0.0 up")
}
