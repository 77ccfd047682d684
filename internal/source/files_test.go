package source

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

// inFolder runs test in a bubble, on a running source that is a folder with the
// cards a and b.
func inFolder(t *testing.T, test func(t *testing.T, r *rig, in func(string) string)) {
	synctest.Test(t, func(t *testing.T) {
		dir := filepath.Join(t.TempDir(), "cards")
		in := func(name string) string { return filepath.Join(dir, name) }
		write(t, in("a.json"), card("a"))
		write(t, in("b.json"), card("b"))
		r := newRig(t, Spec{Location: dir}).start()
		r.want("up a@1 b@1")
		test(t, r, in)
	})
}

func TestFileIsFollowedThroughEditRenameAndRemoval(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		path := write(t, filepath.Join(t.TempDir(), "card"), card("a"))
		r := newRig(t, Spec{Location: path}).start()
		r.want("up a@1")

		write(t, path, "["+cardAt("a", "20")+","+card("b")+"]")
		advance(fileDelay)
		r.want("up a@20 b@1")

		write(t, path, card("c"))
		advance(fileDelay)
		r.want("up c@1")

		check(t, os.Remove(path))
		advance(fileDelay)
		r.want("up")
		wantError(t, r.err(), "is gone")

		write(t, path, card("a"))
		advance(fileDelay)
		r.want("up a@1")
		check(t, r.err())
	})
}

func TestWhatChangesNoCardDeclaresNothing(t *testing.T) {
	inFolder(t, func(t *testing.T, r *rig, in func(string) string) {
		check(t, os.Rename(write(t, in("a.tmp"), card("a")), in("a.json")))
		for _, name := range []string{".#a.json", "._a.json", "a.json~", "README.md", "old.json/c.json"} {
			write(t, in(name), "junk")
		}
		advance(time.Minute)
		r.want()
		if r.logged() != "" {
			t.Errorf("logged:\n%s", r.logged())
		}
	})
}

func TestSaveInProgressIsNeitherRemovalNorProblem(t *testing.T) {
	for name, begin := range map[string]func(path string) error{
		"moved aside":  func(path string) error { return os.Rename(path, path+"~") },
		"half written": func(path string) error { return os.Truncate(path, 9) },
	} {
		t.Run(name, func(t *testing.T) {
			inFolder(t, func(t *testing.T, r *rig, in func(string) string) {
				check(t, begin(in("a.json")))
				advance(pollInterval + saveDelay/2)
				write(t, in("a.json"), cardAt("a", "20"))
				advance(fileDelay)
				r.want("up a@20 b@1")
				if r.logged() != "" {
					t.Errorf("logged:\n%s", r.logged())
				}
			})
		})
	}
}

func TestOnlyALookThatCameLatePutsOffTheNext(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f, err := openFiles(Spec{Location: write(t, filepath.Join(t.TempDir(), "a.json"), card("a"))})
		check(t, err)
		time.Sleep(time.Minute) // As while a node enrols.
		f.read(t.Context())
		for _, c := range []struct{ late, want time.Duration }{
			{0, pollInterval}, {100 * time.Millisecond, pollInterval + 800*time.Millisecond}, {time.Hour, pollInterval + maxLateWait}, {0, pollInterval},
		} {
			time.Sleep(f.wait() + c.late)
			if f.read(t.Context()); f.wait() != c.want {
				t.Errorf("after a look that came %v late it waits %v, want %v", c.late, f.wait(), c.want)
			}
		}
	})
}

func TestEditThatKeepsSizeAndTimeIsSeen(t *testing.T) {
	inFolder(t, func(t *testing.T, r *rig, in func(string) string) {
		info, err := os.Stat(in("a.json"))
		check(t, err)
		check(t, os.Chtimes(write(t, in("a.json"), cardAt("a", "2")), time.Time{}, info.ModTime()))
		advance(timestampGrain + fileDelay)
		r.want("up a@2 b@1")
	})
}

func TestBadFileKeepsItsLastCardAndBlocksNoOther(t *testing.T) {
	for want, bad := range map[string]string{
		"ends too early":      `{"name":`,
		"--public-url":        `{"name":"a"}`,
		"two cards are named": card("b"),
		"the name is taken":   card("taken"),
	} {
		t.Run(want, func(t *testing.T) {
			inFolder(t, func(t *testing.T, r *rig, in func(string) string) {
				r.refuse("taken")
				write(t, in("a.json"), bad)
				write(t, in("c.JSON"), card("c"))
				advance(fileDelay)
				r.want("up a@1 b@1 c@1")
				wantError(t, r.err(), in("a.json"), want)

				advance(time.Minute)
				write(t, in("a.json"), cardAt("a", "20"))
				advance(fileDelay)
				r.want("up a@20 b@1 c@1")
				check(t, r.err())
				if log := r.logged(); strings.Count(log, "\n") != 2 || !strings.Contains(log, "has ended") {
					t.Errorf("want the problem and its end, once each:\n%s", log)
				}
			})
		})
	}
}

func TestRefusedCardIsOfferedAgain(t *testing.T) {
	inFolder(t, func(t *testing.T, r *rig, in func(string) string) {
		r.refuse("c")
		write(t, in("c.json"), card("c"))
		advance(fileDelay)
		r.want()
		r.refuse("")
		advance(pollInterval)
		r.want("up a@1 b@1 c@1")
		check(t, r.err())
	})
}

func TestCardsMoveBetweenFilesWithoutAGap(t *testing.T) {
	inFolder(t, func(t *testing.T, r *rig, in func(string) string) {
		write(t, in("a.json"), cardAt("b", "20"))
		advance(fileDelay)
		write(t, in("b.json"), cardAt("a", "20"))
		advance(fileDelay)
		r.want("up b@20 a@20")
		check(t, r.err())

		check(t, os.Rename(in("a.json"), in("c.json")))
		advance(fileDelay)
		r.want("up a@20 b@20")

		check(t, os.Remove(in("c.json")))
		advance(fileDelay)
		r.want("up a@20")
	})
}

func TestUnreadableFolderWithdrawsNothing(t *testing.T) {
	inFolder(t, func(t *testing.T, r *rig, in func(string) string) {
		single := newRig(t, Spec{Location: in("a.json")}).start()
		single.want("up a@1")

		check(t, os.Rename(in(""), in("")+".away"))
		advance(time.Minute)
		wantError(t, r.err(), "cannot read cards")
		wantError(t, single.err(), "cannot read cards")
		if got := r.States()[0].Agents; !slices.Equal(got, []string{"a", "b"}) {
			t.Errorf("agents = %q", got)
		}

		check(t, os.Rename(in("")+".away", in("")))
		advance(fileDelay)
		for _, r := range []*rig{r, single} {
			r.want()
			check(t, r.err())
		}
	})
}

func TestConfigMapSwapIsFollowed(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		dir := t.TempDir()
		in := func(name string) string { return filepath.Join(dir, name) }
		swap := func(version string, names ...string) {
			for _, name := range names {
				path := write(t, in(".."+version+"/"+name+".json"), cardAt(name, version))
				check(t, os.Chtimes(path, time.Time{}, time.Unix(1, 0)))
			}
			check(t, os.Symlink(".."+version, in("..data_tmp")))
			check(t, os.Rename(in("..data_tmp"), in("..data")))
		}
		swap("1", "a", "b")
		check(t, os.Symlink("..data/a.json", in("a.json")))
		check(t, os.Symlink("..data/b.json", in("b.json")))
		r := newRig(t, Spec{Location: dir}).start()
		r.want("up a@1 b@1")
		advance(2 * timestampGrain)

		swap("2", "a")
		advance(fileDelay)
		r.want("up a@2 b@1") // A dangling link is an error, until it is removed.
		check(t, os.Remove(in("b.json")))
		advance(fileDelay)
		r.want("up a@2")
		check(t, r.err())
	})
}

func BenchmarkIdlePollOf1000Files(b *testing.B) {
	dir := b.TempDir()
	for i := range 1000 {
		name := fmt.Sprint("agent-", i)
		if err := os.WriteFile(filepath.Join(dir, name+".json"), []byte(card(name)), 0o600); err != nil {
			b.Fatal(err)
		}
	}
	set := New(Config{Specs: []Spec{{Location: dir}}, Declare: func(Declaration) error { return nil }})
	if err := set.Load(b.Context()); err != nil {
		b.Fatal(err)
	}
	s := set.sources[0]
	for b.Loop() {
		s.observe(s.reader.read(b.Context()))
		s.reconcile()
		s.report()
	}
}
