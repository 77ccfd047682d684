package cli

import (
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/a2a-node/a2a-node/internal/demo"
)

func newDemoCommand() *cobra.Command {
	var once bool
	cmd := &cobra.Command{
		Use:   "demo",
		Short: "Run a small fleet on this machine and take a tour",
		Long: `Run real nodes and agents in three regions on free loopback ports, with nothing
to set up. After a short tour the fleet stays up, for you to query, until Ctrl-C.
Its files live in a temporary folder, which it removes.`,
		Example: `  a2a-node demo
  a2a-node demo --once`,
		Args: arguments(),
		RunE: func(cmd *cobra.Command, _ []string) error {
			// Neither a closed terminal nor a closed pipe may skip the cleaning up.
			signal.Ignore(syscall.SIGPIPE)
			ctx, stop := untilStopped(cmd.Context(), syscall.SIGHUP)
			defer stop()
			return unlessStopped(ctx, demo.Run(ctx, demo.Config{
				Out:     cmd.OutOrStdout(),
				Once:    once,
				Version: version(),
				Command: commandLine,
			}))
		},
	}
	cmd.Flags().BoolVar(&once, "once", false, "exit after the tour")
	return cmd
}
