package e2e

import (
	"context"
	"fmt"
	"iter"
	"log"
	"net"
	"net/http"
	"os"
	"os/exec"
	"testing"

	"github.com/a2aproject/a2a-go/v2/a2a"
	"github.com/a2aproject/a2a-go/v2/a2asrv"
)

// With these variables the test binary is an agent on the official SDK, which a test can kill.
const (
	replicaAddress = "A2A_NODE_TEST_REPLICA_ADDRESS"
	replicaJournal = "A2A_NODE_TEST_REPLICA_JOURNAL"
)

// serveReplica notes each message's id and its own address in the journal. It asks once for more if
// the text is "ask", and knows only its own tasks.
func serveReplica(address, journalPath string) error {
	journal, err := os.OpenFile(journalPath, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	execute := func(_ context.Context, task *a2asrv.ExecutorContext) iter.Seq2[a2a.Event, error] {
		return func(yield func(a2a.Event, error) bool) {
			fmt.Fprintln(journal, task.Message.ID, address)
			state := a2a.TaskStateCompleted
			if task.Message.Parts[0].Text() == "ask" {
				state = a2a.TaskStateInputRequired
			}
			_ = (task.StoredTask != nil || yield(a2a.NewSubmittedTask(task, task.Message), nil)) &&
				yield(a2a.NewArtifactEvent(task, a2a.NewTextPart(address)), nil) && yield(a2a.NewStatusUpdateEvent(task, state, nil), nil)
		}
	}
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return err
	}
	fmt.Println("listening")
	return http.Serve(listener, a2asrv.NewJSONRPCHandler(a2asrv.NewHandler(a2asrv.AgentExecutorFunc(execute))))
}

func runReplicaIfAsked() {
	if address := os.Getenv(replicaAddress); address != "" {
		log.Fatal(serveReplica(address, os.Getenv(replicaJournal)))
	}
}

// A replica is one process of the agent payments/scorer, and its node.
type replica struct {
	node             *Node
	address, journal string
	process          *exec.Cmd
}

func (r *replica) card(version string) []byte {
	return fmt.Appendf(nil, `{"name":"Scorer","version":%q,"capabilities":{"streaming":true},
		"supportedInterfaces":[{"url":"http://%s/","protocolBinding":"JSONRPC","protocolVersion":"1.0"}]}`, version, r.address)
}

// startAgent returns once it listens.
func (r *replica) startAgent(t *testing.T) {
	t.Helper()
	process := Command(t.Context(), os.Args[0])
	process.Env = append(os.Environ(), replicaAddress+"="+r.address, replicaJournal+"="+r.journal)
	output, err := process.StdoutPipe()
	check(t, err)
	check(t, process.Start())
	r.process = process
	t.Cleanup(func() { _ = process.Wait() })
	_, err = fmt.Fscanln(output, new(string))
	check(t, err)
}

func (r *replica) killAgent(t *testing.T) {
	t.Helper()
	check(t, r.process.Process.Kill())
	_ = r.process.Wait() // It reports the kill.
}
