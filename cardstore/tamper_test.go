package cardstore_test

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"strings"
	"sync"
	"testing"
	"time"

	bolt "go.etcd.io/bbolt"

	"github.com/a2a-node/a2a-node/cardstore/catalog"
	"github.com/a2a-node/a2a-node/internal/fault"
	"github.com/a2a-node/a2a-node/record"
)

// replaceOnDisk changes bytes where they lie, as no library would.
func replaceOnDisk(t *testing.T, path, old, changed string) {
	image := must(os.ReadFile(path))
	if !bytes.Contains(image, []byte(old)) {
		t.Fatalf("the file has no %q", old)
	}
	file := must(os.OpenFile(path, os.O_WRONLY, 0))
	must(file.Write(bytes.ReplaceAll(image, []byte(old), []byte(changed))))
	check(file.Close())
}

func TestACardAlteredOnDiskIsNeverServed(t *testing.T) {
	reads := map[string]func(*cache) string{
		"find":   func(c *cache) string { return string(must(c.Find(catalog.Query{})).Matches[0].Card.Served) },
		"search": func(c *cache) string { return must(c.Find(catalog.Query{Text: "agent"})).Matches[0].Interface.URL },
		"get":    func(c *cache) string { return string(must(c.Get("pay/x")).Best.Card.Served) },
		"watch": func(c *cache) string {
			w := must(c.Watch(catalog.Query{}))
			defer w.Close()
			return string(must(w.Next(t.Context())).Match.Card.Served)
		},
	}
	for name, read := range reads {
		for _, running := range []bool{true, false} {
			t.Run(fmt.Sprint(name, " while running: ", running), func(t *testing.T) {
				f := newForge()
				c := f.open(t)
				c.admit(t, f.publish(nodeA, 1, cardJSON("x", "1")))
				if check(c.Flush()); !running {
					check(c.Close())
				}
				if replaceOnDisk(t, c.path(), "agent.example", "thief.example"); !running {
					c.start()
					equal(t, "set aside at the start", c.SetAside(), "")
				}
				if got := read(c); !strings.Contains(got, "agent.example") || strings.Contains(got, "thief") {
					t.Errorf("it served %s", got)
				}
				equal(t, "the file is set aside", c.SetAside() != "", true)
			})
		}
	}
}

func TestCardsSwappedOnDiskAreNotServedUnderEachOthersNames(t *testing.T) {
	f := newForge()
	c := f.open(t)
	c.admit(t, f.publish(nodeA, 1, cardJSON("x", "1")), f.publish(nodeS, 1, cardJSON("y", "1")))
	c.edit(func(tx *bolt.Tx) {
		cards := tx.Bucket([]byte("cards"))
		one, other := []byte{0, 0, 0, 1}, []byte{0, 0, 0, 2}
		first, second := bytes.Clone(cards.Get(one)), bytes.Clone(cards.Get(other))
		check(errors.Join(cards.Put(one, second), cards.Put(other, first)))
		check(tx.Bucket([]byte("stamp")).Put([]byte("transaction"), fmt.Append(nil, tx.ID())))
	}, true)
	equal(t, "title", must(c.Best("pay/x")).Card.Title, "x")
	equal(t, "the file is set aside", c.SetAside() != "", true)
}

func TestAFileThatAnOlderReleaseWroteToIsIndexedAgain(t *testing.T) {
	f := newForge()
	c := f.open(t)
	old, changed := f.publish(nodeA, 1, cardJSON("x", "1")), f.publish(nodeA, 2, cardJSON("x", "2"))
	c.admit(t, old)
	c.SetSynced()
	c.edit(func(tx *bolt.Tx) {
		records, body := tx.Bucket([]byte("records")), changed.BodyHash()
		check(errors.Join(records.Delete(old.ID[:]), records.Put(changed.ID[:], encode(changed.Signed)), tx.Bucket([]byte("blobs")).Put(body[:], f.blobs[body])))
	}, true)
	c.finds(t, catalog.Query{}, "pay/x 2 stale@a")
	equal(t, "set aside, and synced", fmt.Sprint(c.SetAside(), c.Synced()), "true")
	equal(t, "records and blobs", c.rows("records", "blobs"), 3)
}

func TestAFileCutShortUnderReadersCrashesNothingAndSaysThatItHasLost(t *testing.T) {
	for _, size := range []int{0, os.Getpagesize(), 5 * os.Getpagesize(), 40 * os.Getpagesize()} {
		f := newForge()
		c := f.open(t)
		records := f.pod(nodeA, 1, 100)
		c.admit(t, records...)
		c.SetSynced()
		check(c.Flush())

		var readers sync.WaitGroup
		for range 4 {
			readers.Go(func() {
				for c.SetAside() == "" {
					if _, err := c.Find(catalog.Query{Text: "agent", Limit: 100}); err != nil && !errors.Is(err, fault.ErrUnavailable) {
						t.Errorf("a lookup failed with %v", err)
						return
					}
					c.RecordByID(records[0].ID)
					c.Blob(records[1].BodyHash())
				}
			})
		}
		cutTo(size).do(c.cfg.Dir)
		readers.Wait()
		// A rebuild that begins during the cut may still find every page mapped.
		equal(t, "synced", c.Synced(), c.Counts().Agents == 100)
		c.pass(time.Minute)
		c.admit(t, records...)
		c.reopen()
		equal(t, "agents after the refill", len(must(c.Find(catalog.Query{Limit: 100})).Matches), 100)
	}
}

func TestARevocationIsPassedOnBeforeItIsWritten(t *testing.T) {
	f := newForge()
	c := f.open(t)
	check(c.Flush())
	revocation, heard := f.revokeKeyOf(nodeA), false
	onDisk := func() bool { return bytes.Contains(must(os.ReadFile(c.path())), revocation.Signed.GetSignature()) }
	c.Listen(func([]*record.Verified, record.Origin) { heard = !onDisk() })
	c.admit(t, revocation)
	equal(t, "heard first, and then written", heard && onDisk(), true)
}

func TestSearchListsAlteredAfterTheirFirstUseGiveNoWrongAnswer(t *testing.T) {
	t.Parallel()
	f := newForge()
	c := f.open(t)
	c.admit(t, f.pod(nodeA, 1, 60)...)
	var text []byte
	c.edit(func(tx *bolt.Tx) { text = bytes.Clone(tx.Bucket([]byte("part-1")).Get([]byte("text"))) }, false)
	image := must(os.ReadFile(c.path()))
	search := func(c *cache) (answer []string) {
		for _, words := range []string{"agent", "07", "31 59"} {
			for _, match := range must(c.Find(catalog.Query{Text: words, Limit: 100})).Matches {
				answer = append(answer, fmt.Sprint(words, match.Agent, match.Score))
			}
		}
		return answer
	}
	want := search(c)
	for at := 0; at < len(text); at += 64 {
		c := f.openIn(restore(t, image))
		equal(t, "the first answer", search(c), want)
		altered := bytes.Clone(text)
		clear(altered[at:min(at+64, len(text))])
		replaceOnDisk(t, c.path(), string(text), string(altered))
		equal(t, fmt.Sprint("the answer with zeros at ", at), search(c), want)
		check(c.Close())
	}
}
