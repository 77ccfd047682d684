package cli

import (
	"fmt"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/a2a-node/a2a-node/internal/fleetfolder"
	peerv1 "github.com/a2a-node/a2a-node/proto/a2anode/peer/v1"
	"github.com/a2a-node/a2a-node/record"
	"github.com/a2a-node/a2a-node/signing"
	"github.com/a2a-node/a2a-node/signing/ca"
)

func newRootKeyCommand() *cobra.Command {
	return withSubcommands(&cobra.Command{
		Use:   "root",
		Short: "Show, replace or retire the fleet's root",
		Example: `  a2a-node root show
  a2a-node root rotate
  a2a-node root retire`,
	}, newRootShowCommand(), newRootExportCommand(), newRootRotateCommand(), newRootRetireCommand())
}

// A shownFleet is what the root commands print.
type shownFleet struct {
	Name  string      `json:"name"`
	ID    string      `json:"id"`
	Roots []shownRoot `json:"roots"`
}

type shownRoot struct {
	ca.Root
	// State is "current", "replaced" or "retired".
	State string `json:"state"`
}

func newRootShowCommand() *cobra.Command {
	var dir string
	var asJSON bool
	cmd := &cobra.Command{
		Use:               "show",
		Short:             "Print the fleet's name, id and roots",
		Long:              "Print the fleet's name, id and roots, from its folder. It needs no key and no node.",
		Example:           "  a2a-node root show --json",
		Args:              arguments(),
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE:              func(cmd *cobra.Command, _ []string) error { return showRoots(cmd, dir, asJSON) },
	}
	registerFleetDir(cmd, &dir)
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	return cmd
}

func showRoots(cmd *cobra.Command, dir string, asJSON bool) error {
	state, err := readRootState(dir)
	if err != nil {
		return err
	}
	shown := shownFleet{Name: state.folder.Fleet.Name(), ID: state.folder.Fleet.ID()}
	fleet, roots := new(table), newTable("ROOT", "STATE", "MADE", "KEY", "SPARE")
	fleet.add("Fleet:", shown.Name)
	fleet.add("Id:", shown.ID)
	for i, root := range state.roots {
		standing := "replaced"
		if i == len(state.lineage) {
			standing = "current"
		} else if i < int(rootIn(state.kept).GetRetired()) {
			standing = "retired"
		}
		shown.Roots = append(shown.Roots, shownRoot{root, standing})
		roots.add(strconv.Itoa(i+1), standing, formatTime(root.Made), fmt.Sprintf("%.12s", root.ID), orDash(fmt.Sprintf("%.12s", root.Spare)))
	}
	if asJSON {
		return printValue(cmd.OutOrStdout(), shown)
	}
	return printTables(cmd.OutOrStdout(), fleet, roots)
}

// A rootState is what a fleet's folder and a node say of the roots.
type rootState struct {
	folder  *fleetfolder.Folder
	roots   []ca.Root
	lineage signing.Lineage
	// kept is the folder's last change of root, and held the node's. Either may be nil.
	kept, held *record.Unverified
}

func rootIn(r *record.Unverified) *peerv1.Root {
	if r == nil {
		return nil
	}
	return r.GetRoot()
}

// readRootState reads the folder alone.
func readRootState(dir string) (s rootState, err error) {
	if s.roots, err = ca.ListRoots(dir); err != nil {
		return s, err
	}
	for _, root := range s.roots[1:] {
		s.lineage = append(s.lineage, root.ID)
	}
	if s.folder, err = fleetfolder.Open(dir); err != nil {
		return s, err
	}
	if s.kept, err = s.folder.Root(); err == nil && !s.lineage.Extends(rootIn(s.kept).GetLineage()) {
		err = fmt.Errorf("%s lacks the folder of a root that it has announced\n  restore its roots/ from a backup", dir)
	}
	return s, err
}
