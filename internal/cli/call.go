package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/a2aproject/a2a-go/v2/a2a"
	"github.com/spf13/cobra"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/a2a-node/a2a-node/internal/fault"
	"github.com/a2a-node/a2a-node/internal/fetch"
	"github.com/a2a-node/a2a-node/rpc/agentcall"
)

const (
	maxMessageSize = 8 << 20
	maxReplySize   = 256 << 20
)

type callOptions struct {
	api        apiOptions
	message    agentcall.Message
	headerFile string
	timeout    duration
}

func newCallCommand() *cobra.Command {
	var o callOptions
	cmd := &cobra.Command{
		Use:   "call NAMESPACE/NAME[@RANGE] TEXT...",
		Short: "Send an agent a message, and print its reply",
		Long: `Send a message through the node on this machine, in the agent's version of A2A,
and print the reply as it streams. A TEXT of - reads stdin. With --task and no
TEXT, it sends nothing, and waits for that task. Put -- before TEXT that has a word
beginning with a hyphen.

It exits 1 if the task fails, is rejected or canceled, or needs authorization.`,
		Example: `  a2a-node call payments/fraud-scorer score a refund of 900
  a2a-node call 'payments/fraud-scorer@^2' --header-file headers.txt - < refund.txt`,
		Args:              o.checkArguments,
		ValidArgsFunction: o.api.completeAgent,
		RunE:              o.run,
	}
	flags := cmd.Flags()
	flags.StringVar(&o.message.TaskID, "task", "", "continue the task with this `ID`")
	flags.StringVar(&o.message.ContextID, "context", "", "continue the conversation with this `ID`")
	flags.StringVar(&o.headerFile, "header-file", "", "send the agent the headers in `FILE`, such as Authorization: Bearer TOKEN")
	flags.Var(&o.timeout, "timeout", "stop waiting after `DURATION` (default never)")
	o.api.register(cmd)
	flags.Lookup("json").Usage = "print each event as a line of A2A 1.0's JSON"
	flags.Lookup("token-file").Hidden = true // No token of the node goes with a call.
	return cmd
}

func (o *callOptions) checkArguments(cmd *cobra.Command, args []string) error {
	for _, name := range []string{"task", "context", "header-file"} {
		if flag := cmd.Flags().Lookup(name); flag.Changed && strings.TrimSpace(flag.Value.String()) == "" {
			return fmt.Errorf("--%s is empty: give it a value, or leave it out", name)
		}
	}
	if len(args) > 1 || len(args) == 1 && o.message.TaskID != "" {
		return nil
	}
	return arguments("NAMESPACE/NAME", "TEXT")(cmd, args)
}

func (o *callOptions) run(cmd *cobra.Command, args []string) error {
	name, err := agentcall.ParseName(args[0])
	if err != nil {
		return usageError{err}
	}
	config, err := o.config()
	if err != nil {
		return err
	}
	if len(args) > 1 {
		if o.message.Text, err = readText(args[1:], cmd.InOrStdin()); err != nil {
			return err
		}
	}
	ctx := cmd.Context()
	if o.timeout != 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeoutCause(ctx, time.Duration(o.timeout), fmt.Errorf("--timeout of %s has passed", &o.timeout))
		defer cancel()
	}
	agent, err := agentcall.NewCaller().Open(ctx, name, config)
	switch {
	case errors.Is(err, fault.ErrInvalid):
		return usageError{err}
	case errors.Is(err, agentcall.ErrNoNode):
		return fmt.Errorf("%w\n  %s", err, noNodeAdvice)
	case err != nil:
		return err
	}
	printer := &replyPrinter{stdout: cmd.OutOrStdout(), stderr: cmd.ErrOrStderr()}
	reply, err := agent.Send(ctx, o.message, printer.listener(o.api.json))
	return concludeCall(cmd, reply, errors.Join(err, printer.endLine()))
}

func (o *callOptions) config() (config agentcall.Config, err error) {
	config.MaxBytes = maxReplySize
	if config.Node, err = o.api.localNode(); err == nil && o.headerFile != "" {
		config.Header, err = fetch.ReadHeaderFile(o.headerFile)
	}
	return config, err
}

func readText(words []string, stdin io.Reader) (string, error) {
	text := strings.Join(words, " ")
	if text == "-" {
		read, err := io.ReadAll(io.LimitReader(transform.NewReader(stdin, unicode.BOMOverride(transform.Nop)), maxMessageSize+1))
		if err != nil {
			return "", fmt.Errorf("cannot read the message from stdin: %w", err)
		}
		text = strings.ReplaceAll(string(read), "\r\n", "\n")
		if len(read) > maxMessageSize {
			return "", fmt.Errorf("the message is over the limit of %d MiB: send a URL of the data instead", maxMessageSize>>20)
		}
	}
	switch text = strings.TrimRight(text, " \t\r\n"); {
	case text == "":
		return "", usagef("the message is empty: give its text after the agent")
	case !utf8.ValidString(text) || strings.ContainsRune(text, 0):
		return "", errors.New("the message is not text in UTF-8: save it in that encoding")
	}
	return text, nil
}

// concludeCall says how to go on, and returns the call's failure or the task's.
func concludeCall(cmd *cobra.Command, reply *agentcall.Reply, err error) error {
	task := printable(shellJoin("--task", reply.TaskID))
	if reply.ContextID != "" {
		task += " " + printable(shellJoin("--context", reply.ContextID))
	}
	switch failure := reply.Failure(); {
	case errors.Is(err, agentcall.ErrDenied):
		return fmt.Errorf("%w\n  put a line such as \"Authorization: Bearer TOKEN\" in a file, and name it with --header-file", err)
	case err != nil && reply.State != a2a.TaskStateUnspecified && !reply.State.Terminal():
		return fmt.Errorf("%w\n  its task may still run; to wait for it, call again with no text and %s", err, task)
	case err != nil:
		return err
	case failure != nil && reply.IsWaiting():
		return fmt.Errorf("%w\n  to go on, call again with %s", failure, task)
	case failure != nil:
		return failure
	case reply.IsWaiting():
		cmd.PrintErrf("The agent needs more input. To answer, call again with %s\n", task)
	case reply.ContextID != "" && isTerminal(cmd.ErrOrStderr()):
		cmd.PrintErrf("To go on, call again with %s\n", printable(shellJoin("--context", reply.ContextID)))
	}
	return nil
}
