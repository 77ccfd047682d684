package cli

import (
	"github.com/spf13/cobra"

	"github.com/a2a-node/a2a-node/internal/fleetfolder"
)

func newRootExportCommand() *cobra.Command {
	var dir string
	cmd := &cobra.Command{
		Use:   "export",
		Short: "Print the file that a partner needs, which holds no key",
		Long: `Print the fleet's first root certificate and its last change of root, for a
partner's "partner add --root". It holds no key, and needs none.`,
		Example:           "  a2a-node root export > acme-root.pem",
		Args:              arguments(),
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, _ []string) error {
			folder, err := fleetfolder.Open(dir)
			if err != nil {
				return err
			}
			file, err := folder.RootFile()
			if err == nil {
				_, err = cmd.OutOrStdout().Write(file.PEM())
			}
			return err
		},
	}
	registerFleetDir(cmd, &dir)
	return cmd
}
