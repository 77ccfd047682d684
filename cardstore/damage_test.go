package cardstore_test

import (
	"github.com/a2a-node/a2a-node/cardstore"
	"github.com/a2a-node/a2a-node/cardstore/catalog"
	"github.com/a2a-node/a2a-node/internal/fault"
	"github.com/a2a-node/a2a-node/record"

	"bytes"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"
)

// A harm is a way to damage a file.
type harm struct {
	name  string
	apply func(*os.File) error
}

func overwrite(at int, with []byte) harm {
	return harm{fmt.Sprintf("%d bytes at %d", len(with), at), func(f *os.File) error {
		_, err := f.WriteAt(with, int64(at))
		return err
	}}
}

func cutTo(size int) harm {
	return harm{fmt.Sprint("cut to ", size), func(f *os.File) error { return f.Truncate(int64(size)) }}
}

func (h harm) do(dir string) {
	file := must(os.OpenFile(filepath.Join(dir, cardstore.FileName), os.O_WRONLY, 0))
	// The file system's clock may not have ticked since the store wrote.
	check(errors.Join(h.apply(file), file.Close(), os.Chtimes(file.Name(), time.Time{}, time.Unix(1, 0))))
}

// harms are seeded cuts, and bad sectors at each page of an image.
func harms(image []byte) []harm {
	source := rand.NewChaCha8([32]byte{})
	random, page := rand.New(source), os.Getpagesize()
	noise := func(size int) []byte {
		data := make([]byte, size)
		must(source.Read(data))
		return data
	}
	used := len(bytes.TrimRight(image, "\x00"))
	all := []harm{cutTo(0), cutTo(100), cutTo(page), cutTo(2 * page)}
	for at := 0; at < used; at += page {
		all = append(all,
			cutTo(at+random.IntN(page)),
			overwrite(at, make([]byte, page)),
			overwrite(at, noise(512)),
			overwrite(at+random.IntN(page-64), noise(64)),
		)
	}
	return all
}

// sample returns a file that holds some agents, their records, and the state that they give.
func sample(t *testing.T, f *forge) (image []byte, claims []*record.Unverified, state []string) {
	for i := range 12 {
		claims = append(claims, f.publish(nodeA, 1, cardJSON(fmt.Sprint("agent-", i), "1.0.0")))
	}
	c := f.open(t)
	for batch := range slices.Chunk(claims, 6) {
		c.admit(t, batch...)
		check(c.Flush())
	}
	return must(os.ReadFile(c.path())), claims, c.state()
}

// refill has the store meet whatever damage its cards have, and offers it the records again.
func (f *forge) refill(c *cache, records []*record.Unverified) {
	must(c.Find(catalog.Query{Text: "agent"}))
	_ = c.offer(records...) // Those that were salvaged are no news.
	check(c.Flush())
	_ = c.offer(records...)
}

func restore(t *testing.T, image []byte) (dir string) {
	dir = t.TempDir()
	check(os.WriteFile(filepath.Join(dir, cardstore.FileName), image, 0o600))
	return dir
}

func TestDamagedFileOpensAndRefills(t *testing.T) {
	t.Parallel()
	f := newForge()
	image, claims, want := sample(t, f)
	all := harms(image)
	// A write frees as many pages as a page says that it has.
	for at := 0; at < len(bytes.TrimRight(image, "\x00")); at += os.Getpagesize() {
		all = append(all, overwrite(at+12, []byte{0xff, 0xff, 0xff, 0x7f}))
	}
	for _, h := range all {
		t.Run(h.name, func(t *testing.T) {
			dir := restore(t, image)
			h.do(dir)
			c := f.openIn(dir)
			f.refill(c, claims)
			equal(t, "after the refill", c.state(), want)
			c.reopen()
			equal(t, "after a restart", c.state(), want)
			check(c.Close())
		})
	}
}

func TestDamageWhileRunningStopsNoWrite(t *testing.T) {
	t.Parallel()
	f := newForge()
	image, claims, _ := sample(t, f)
	own := f.publish(self, 1, cardJSON("own", "1.0.0"))
	whole := f.open(t)
	whole.admit(t, append(claims, own)...)
	want := whole.state()
	for _, h := range harms(image) {
		t.Run(h.name, func(t *testing.T) {
			c := f.openIn(restore(t, image))
			h.do(c.cfg.Dir)
			equal(t, "the commit's error", c.Commit([]*record.Unverified{own}, f.blobs, nil), nil)
			f.refill(c, append(claims, own))
			equal(t, "after the refill", c.state(), want)
			c.reopen()
			f.refill(c, append(claims, own)) // No read may have come by the damage.
			equal(t, "after a restart", c.state(), want)
			check(c.Close())
		})
	}
}

func TestDamagedFileIsKeptAsItWas(t *testing.T) {
	f := newForge()
	image, _, want := sample(t, f)
	// A garbled label is damage, and no sign of another fleet or release.
	for label, garbled := range map[string]string{
		f.authority.Fleet().ID(): "?" + f.authority.Fleet().ID()[1:],
		"format1":                "format?",
	} {
		damaged := bytes.ReplaceAll(image, []byte(label), []byte(garbled))
		c := f.openIn(restore(t, damaged))
		equal(t, "what was salvaged", c.state(), want)
		equal(t, "the file set aside is the damaged one", bytes.Equal(must(os.ReadFile(c.SetAside())), damaged), true)
		c.reopen()
		equal(t, "set aside in the next run", c.SetAside(), "")
		check(c.Close())
	}
}

func TestDeletedFileIsWrittenAgain(t *testing.T) {
	f := newForge()
	c := f.open(t)
	check(os.Remove(c.path()))
	check(c.Commit([]*record.Unverified{f.publish(self, 1, cardJSON("own", "1.0.0"))}, f.blobs, nil))
	want := c.state()
	c.crash()
	equal(t, "after a crash", c.state(), want)
}

func TestFolderStaysLockedWhileItsFileIsRewritten(t *testing.T) {
	c := newForge().open(t)
	second := make(chan error)
	go func() {
		_, err := cardstore.Open(c.cfg)
		second <- err
	}()
	for {
		select {
		case err := <-second:
			equal(t, fmt.Sprintf("%v is ErrLocked", err), errors.Is(err, fault.ErrLocked), true)
			return
		case <-time.After(time.Second / 10):
			check(c.Rebuild())
		}
	}
}
