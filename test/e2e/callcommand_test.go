package e2e

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/a2aproject/a2a-go/v2/a2a"

	"github.com/a2a-node/a2a-node/internal/testkit/agenttest"
)

// publishSDKAgent starts an agent, and returns it with its id.
func publishSDKAgent(t *testing.T, n *Node, p agenttest.Protocol) (*agenttest.Agent, string) {
	t.Helper()
	agent := agenttest.Start(t, p)
	return agent, publish(t, n, p.Card(p.Name(), agent.URL))[0].ID
}

func startCallingNode(t *testing.T, flags ...string) *Node {
	t.Helper()
	n := start(t, newFleet(t, "acme"), Spec{Name: "alone", Namespace: "payments", Flags: flags})
	awaitFound(t, n, "")
	return n
}

func callCommand(t *testing.T, n *Node, args ...string) *exec.Cmd {
	return n.binary.command(t.Context(), nil, slices.Concat([]string{"call", "--api", n.API}, args)...)
}

// A callOutcome is an exit status, all of stdout, and a pattern for stderr.
type callOutcome struct {
	status         int
	stdout, stderr string
}

// expectCall returns the groups of the pattern.
func expectCall(t *testing.T, cmd *exec.Cmd, want callOutcome) []string {
	t.Helper()
	var stderr strings.Builder
	cmd.Stderr = &stderr
	stdout, _ := cmd.Output()
	groups := regexp.MustCompile(want.stderr).FindStringSubmatch(stderr.String())
	if got := (callOutcome{cmd.ProcessState.ExitCode(), string(stdout), stderr.String()}); got.status != want.status || got.stdout != want.stdout || groups == nil {
		t.Fatalf("%q\ngave %#v\nwant %#v", cmd.Args[1:], got, want)
	}
	return groups
}

func TestCallSpeaksEachVersionAndBindingStreamedOrNot(t *testing.T) {
	t.Parallel()
	n := startCallingNode(t)
	for _, p := range slices.Concat(agenttest.Protocols(true), agenttest.Protocols(false)) {
		t.Run(p.Name(), func(t *testing.T) {
			agent, id := publishSDKAgent(t, n, p)
			progress := map[bool]string{true: "^working: thinking\n$", false: "^$"}[p.Streams]
			expectCall(t, callCommand(t, n, id+"@>=2.0.0 <3", "score", "900"), callOutcome{0, "got score 900\n", progress})
			expectCall(t, callCommand(t, n, id, "fail"), callOutcome{1, "", "the task failed: no funds"})
			expectCall(t, callCommand(t, n, id, "reject"), callOutcome{1, "", "the task was rejected: no funds"})
			expectCall(t, callCommand(t, n, id, "--context", "chat-7", "context"), callOutcome{0, "in chat-7\n", ""})

			again := expectCall(t, callCommand(t, n, id, "ask"), callOutcome{0, "how much?\n", `call again with (--task \S+ --context \S+)\n`})
			expectCall(t, callCommand(t, n, append(strings.Fields(again[1]), id, "900")...), callOutcome{0, "continued 900\n", ""})
			if got := agent.Messages.Load(); got != 6 {
				t.Errorf("the agent got %d messages of 6", got)
			}
		})
	}
}

func TestCallPrintsAChunkBeforeTheAgentHasTheNext(t *testing.T) {
	t.Parallel()
	n := startCallingNode(t)
	for _, p := range agenttest.Protocols(true) {
		agent, id := publishSDKAgent(t, n, p)
		cmd := callCommand(t, n, id, "hold", "--timeout", "1m")
		pipe, err := cmd.StdoutPipe()
		check(t, err)
		check(t, cmd.Start())
		stdout := bufio.NewReader(pipe)
		first, err := stdout.ReadString(' ')
		check(t, err)
		agent.Release()
		rest, err := io.ReadAll(stdout)
		check(t, err)
		if check(t, cmd.Wait()); first != "first " || string(rest) != "second\n" {
			t.Errorf("%s: printed %q, then %q", id, first, rest)
		}
	}
}

func TestCallThatTimesOutSaysHowToWaitForItsTask(t *testing.T) {
	t.Parallel()
	n := startCallingNode(t)
	agent, id := publishSDKAgent(t, n, agenttest.Protocols(true)[2])
	var again []string
	// A loaded machine may need longer to begin the task.
	for seconds := 1; again == nil; seconds *= 5 {
		_, err := output(callCommand(t, n, id, "hold", "--timeout", fmt.Sprint(seconds, "s")))
		again = regexp.MustCompile(`exit status 1: (?s:.*)s has passed\n.*no text and (.*)`).FindStringSubmatch(fmt.Sprint(err))
		if again == nil && seconds >= 25 {
			t.Fatalf("got %v", err)
		}
	}
	agent.Release()
	expectCall(t, callCommand(t, n, append(strings.Fields(again[1]), id)...), callOutcome{0, "first second\n", ""})
}

func TestCallEscapesAnAgentsTextAndGivesItExactlyAsJSON(t *testing.T) {
	t.Parallel()
	n := startCallingNode(t)
	_, id := publishSDKAgent(t, n, agenttest.Protocols(true)[2])
	const text = "a\x1b[2J\rb\u202e\u009b\n\tc"
	expectCall(t, callCommand(t, n, id, text), callOutcome{0, `got a\u001b[2J\u000db\u202e\u009b` + "\n\tc\n", ""})

	lines, err := output(callCommand(t, n, id, text, "--json"))
	check(t, err)
	var events []string
	for line := range strings.Lines(string(lines)) {
		var response a2a.StreamResponse
		check(t, json.Unmarshal([]byte(line), &response))
		switch event := response.Event.(type) {
		case *a2a.TaskArtifactUpdateEvent:
			events = append(events, event.Artifact.Parts[0].Text())
		case *a2a.TaskStatusUpdateEvent:
			events = append(events, event.Status.State.String())
		}
	}
	if want := []string{"TASK_STATE_WORKING", "got ", text, "TASK_STATE_COMPLETED"}; !slices.Equal(events, want) {
		t.Errorf("got %q, want %q", events, want)
	}
}

func TestCallTakesItsTextAndCredentialsFromFilesAsPeopleSaveThem(t *testing.T) {
	t.Parallel()
	n := startCallingNode(t)
	p := agenttest.Protocols(true)[2]
	_, id := publishSDKAgent(t, n, p)
	for _, save := range []func(string) string{
		func(text string) string { return text },
		func(text string) string { return "\ufeff" + text + " \r\n\r\n" },
		func(text string) string {
			return "\xff\xfe" + strings.Join(strings.Split(text+"\r\n", ""), "\x00") + "\x00"
		},
	} {
		cmd := callCommand(t, n, id, "-", "--header-file", sourceFile(t, save("Authorization: Bearer sesame")))
		cmd.Stdin = strings.NewReader(save("header Authorization"))
		expectCall(t, cmd, callOutcome{0, "Authorization: [Bearer sesame]\n", ""})
	}
	nodeToken := callCommand(t, n, id, "header Authorization", "--token-file", n.tokenFile())
	expectCall(t, nodeToken, callOutcome{0, "Authorization: []\n", ""})

	locked := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { http.Error(w, "who are you?", http.StatusUnauthorized) }))
	defer locked.Close()
	publish(t, n, p.Card("locked", locked.URL))
	expectCall(t, callCommand(t, n, "payments/locked", "hi"), callOutcome{1, "", `401: who are you\?.*\n.*--header-file`})
}

func TestCallSaysWhatIsWrong(t *testing.T) {
	t.Parallel()
	n := startCallingNode(t)
	agent, id := publishSDKAgent(t, n, agenttest.Protocols(true)[0])
	agent.Close()
	for _, c := range []struct {
		status int
		stderr string
		args   []string
	}{
		{2, "needs TEXT", []string{id}},
		{2, "message is empty", []string{id, " "}},
		{2, "message is empty", []string{id, "-"}},
		{2, "--task is empty", []string{id, "hi", "--task", ""}},
		{2, "write NAMESPACE/NAME", []string{"scorer", "hi"}},
		{2, "no version range follows", []string{id + "@", "hi"}},
		{2, "banana", []string{id + "@banana", "hi"}},
		{2, "not a loopback address", []string{id, "hi", "--api", "node.invalid"}},
		{1, "cannot read headers from missing", []string{id, "hi", "--header-file", "missing"}},
		{1, "payments/nobody", []string{"payments/nobody", "hi"}},
		{1, `no instance of \S+ can take a call here: it has 1 outside the version range`, []string{id + "@^3", "hi"}},
		{1, fmt.Sprintf("no instance of %s can be reached.*connection refused", id), []string{id, "hi"}},
	} {
		expectCall(t, callCommand(t, n, c.args...), callOutcome{c.status, "", c.stderr})
	}
	n.Kill()
	expectCall(t, callCommand(t, n, id, "hi"), callOutcome{1, "", "no node answers at .*\n.*a2a-node run"})
}
