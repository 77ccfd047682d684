package e2e

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// blocks returns a page's fenced blocks in one language.
func blocks(t *testing.T, page, language string) (found []string) {
	t.Helper()
	text, err := os.ReadFile(filepath.Join("../..", page))
	check(t, err)
	for _, block := range regexp.MustCompile("(?ms)^```(\\w*)\n(.*?)^```$").FindAllStringSubmatch(string(text), -1) {
		if block[1] == language {
			found = append(found, block[2])
		}
	}
	if len(found) == 0 {
		t.Fatalf("%s has no %s block", page, language)
	}
	return found
}

// expectShown wants each line of a page's text blocks to have been printed, in order, where … stands for anything.
func expectShown(t *testing.T, page, printed string) {
	t.Helper()
	rest := printed
	for shown := range strings.Lines(strings.Join(blocks(t, page, "text"), "")) {
		at := regexp.MustCompile("(?m)^" + strings.ReplaceAll(regexp.QuoteMeta(shown), "…", ".*")).FindStringIndex(rest)
		if at == nil {
			t.Fatalf("the page shows %q, and its commands printed:\n%s", shown, printed)
		}
		rest = rest[at[1]:]
	}
}

// buildExamples returns a folder with their programs.
func buildExamples(t *testing.T, packages ...string) string {
	t.Helper()
	dir := t.TempDir()
	_, err := output(exec.CommandContext(t.Context(), "go", append([]string{"build", "-C", "../..", "-buildvcs=false", "-o", dir}, packages...)...))
	check(t, err)
	return dir
}

// A terminal is a reader's shell on a machine of its own, with the binary on its PATH.
type terminal struct {
	ns  *Netns
	dir string
	env []string
}

func newTerminal(t *testing.T, ns *Netns, dir string) terminal {
	t.Helper()
	for _, tool := range []string{"bash", "curl", "unshare"} {
		if _, err := exec.LookPath(tool); err != nil {
			t.Skipf("this test needs %s: %v", tool, err)
		}
	}
	binary, err := build()
	check(t, err)
	return terminal{ns, dir, []string{"HOME=" + t.TempDir(), "PATH=" + filepath.Dir(string(binary)) + ":" + os.Getenv("PATH")}}
}

// command stops at the script's first failure. Its process namespace takes along
// whatever it leaves running.
func (term terminal) command(ctx context.Context, script string) *exec.Cmd {
	line := slices.Concat(term.ns.prefix(), []string{"unshare", "--pid", "--kill-child", "bash", "-euc", script})
	cmd := exec.CommandContext(ctx, line[0], line[1:]...)
	cmd.Dir, cmd.Env = term.dir, term.env
	dieWithParent(cmd)
	return cmd
}

func (term terminal) run(ctx context.Context, script string) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, 3*patience)
	defer cancel()
	printed, err := term.command(ctx, script).CombinedOutput()
	if err != nil {
		err = fmt.Errorf("%w, after printing:\n%s", err, printed)
	}
	return string(printed), err
}

// background runs a script until the test ends.
func (term terminal) background(t *testing.T, script string) {
	t.Helper()
	var printed strings.Builder
	cmd := term.command(t.Context(), script)
	cmd.Stdout, cmd.Stderr = &printed, &printed
	check(t, cmd.Start())
	t.Cleanup(func() {
		_ = cmd.Wait() // It has been killed.
		if t.Failed() {
			t.Logf("%s:\n%s", script, &printed)
		}
	})
}

// A page's sh blocks run as one script.
func TestGuidesRunAsWrittenAndPrintWhatTheyShow(t *testing.T) {
	t.Parallel()
	examples := buildExamples(t, "./examples/agent", "./examples/ask")
	for _, page := range []string{"docs/guide.md", "docs/rollouts.md"} {
		t.Run(filepath.Base(page), func(t *testing.T) {
			t.Parallel()
			script := "PATH=$PATH:" + examples + "\n" + strings.Join(blocks(t, page, "sh"), "")
			if page == "docs/guide.md" {
				inGo, _, _ := strings.Cut(strings.TrimPrefix(blocks(t, page, "bash")[0], "go run ./examples/"), "\n")
				script = strings.Replace(script, "\nsed ", "\n"+inGo+" | grep -cx 'high risk, says 127.0.0.1'\nsed ", 1)
			}
			printed, err := newTerminal(t, newNetns(t), t.TempDir()).run(t.Context(), script)
			check(t, err)
			expectShown(t, page, printed)
		})
	}
}

func TestReadmesFirstScreenFindsAndCallsAnAgent(t *testing.T) {
	t.Parallel()
	// The test has no Go in its namespace, so it builds what the first line does.
	first, script, _ := strings.Cut(blocks(t, "README.md", "sh")[0], "\n")
	packages, builds := strings.CutPrefix(first, "go build -o bin/ ./cmd/a2a-node ")
	if !builds {
		t.Fatalf("the README begins with %q", first)
	}
	clone := t.TempDir()
	check(t, os.Symlink(buildExamples(t, strings.Fields(packages)...), filepath.Join(clone, "bin")))
	printed, err := newTerminal(t, newNetns(t), clone).run(t.Context(), "export TMPDIR=$HOME\n"+script+"wait")
	check(t, err)
	expectShown(t, "README.md", printed)
}

// The commands of the README's second block run one by one, on the host that a comment last named.
func TestReadmeRunsAsWrittenOnTwoHosts(t *testing.T) {
	t.Parallel()
	here, there := twoMachines(t)
	dir := t.TempDir()
	hosts := map[string]terminal{"host-a": newTerminal(t, here, dir), "host-b": newTerminal(t, there, dir)}
	names := fmt.Sprintf("127.0.0.1 localhost\n%s host-a\n%s host-b\n", hereIP, thereIP)
	check(t, os.WriteFile(filepath.Join(dir, "hosts"), []byte(names), 0o600))
	// Each command in a network namespace has mounts of its own.
	const withNames = "mount --bind hosts /etc/hosts\n"

	term, lookups, invitation := hosts["host-a"], 0, ""
	for line := range strings.Lines(blocks(t, "README.md", "sh")[1]) {
		command, comment, _ := strings.Cut(line, "#")
		if host := regexp.MustCompile(`^ On (host-[ab])`).FindStringSubmatch(comment); host != nil {
			term = hosts[host[1]]
		}
		switch words := strings.Fields(command); {
		case len(words) == 0:
		case words[0] == "agent":
			term.background(t, buildExamples(t, "./examples/agent")+"/"+command)
		case strings.HasPrefix(command, "a2a-node run "):
			term.background(t, withNames+strings.Replace(command, "a2a-invite-…", invitation, 1))
		case words[1] == "invite":
			printed, err := term.run(t.Context(), command)
			check(t, err)
			invitation = strings.TrimSpace(printed)
		case strings.Contains(command, "fraud"):
			lookups++
			want := "payments/fraud-scorer"
			if words[1] == "call" {
				want = "high risk"
			}
			eventually(t, func() error {
				printed, err := term.run(t.Context(), withNames+command)
				if err == nil && !strings.Contains(printed, want) {
					return fmt.Errorf("%s printed %q", command, printed)
				}
				return err
			})
		default:
			_, err := term.run(t.Context(), withNames+command)
			check(t, err)
		}
	}
	if lookups == 0 {
		t.Error("the README looks no agent up")
	}
}
