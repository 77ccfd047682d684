package cli

import (
	"errors"
	"fmt"
	"io"

	"github.com/dustin/go-humanize"
	"github.com/go-json-experiment/json"
	"github.com/spf13/cobra"

	"github.com/a2a-node/a2a-node/embedding"
	"github.com/a2a-node/a2a-node/embedding/hub"
)

func newModelCommand() *cobra.Command {
	return withSubcommands(&cobra.Command{
		Use:     "model",
		Short:   "Download a model for search by meaning",
		Example: "  a2a-node model pull",
	}, newModelPullCommand())
}

func newModelPullCommand() *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "pull [NAME]",
		Short: "Download a model ahead of time, or mend a damaged one",
		Long: `Pull downloads a model into the Hugging Face cache, checks that it runs, and
prints its folder. NAME is "default", OWNER/NAME on the hub, or a folder, which
is only checked. HF_HOME moves the cache, and HF_ENDPOINT names a mirror.`,
		Example: `  a2a-node model pull
  a2a-node model pull sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2`,
		Args: optionalArgument("NAME"),
		RunE: func(cmd *cobra.Command, args []string) error {
			pulled := pulledModel{Name: hub.Default}
			if len(args) > 0 {
				pulled.Name = args[0]
			}
			progress := pullProgress{w: cmd.ErrOrStderr(), redraw: isTerminal(cmd.ErrOrStderr())}
			var err error
			pulled.Folder, err = hub.Pull(cmd.Context(), pulled.Name, progress.show)
			progress.endLine()
			if err != nil {
				return err
			}
			if err := pulled.check(); err != nil {
				return err
			}
			return pulled.print(guardTerminal(cmd.OutOrStdout()), asJSON)
		},
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	return cmd
}

type pulledModel struct {
	Name       string `json:"name"`
	Folder     string `json:"folder"`
	ID         string `json:"id"`
	Dimensions int    `json:"dimensions"`
}

// check runs the model, and fills in what that tells.
func (p *pulledModel) check() error {
	model, err := embedding.Open(p.Folder)
	if err != nil {
		return err
	}
	p.ID, p.Dimensions = model.ID(), model.Dims()
	_, err = model.Embed("Refund an order.")
	return errors.Join(err, model.Close())
}

func (p *pulledModel) print(w io.Writer, asJSON bool) (err error) {
	line := []byte(p.Folder)
	if asJSON {
		if line, err = json.Marshal(p); err != nil {
			return err
		}
	}
	_, err = fmt.Fprintf(w, "%s\n", line)
	return err
}

// pullProgress keeps a line for each file up to date on a terminal. A log gets a line for each
// quarter of a large file.
type pullProgress struct {
	w      io.Writer
	redraw bool

	file string
	step int64
}

func (p *pullProgress) show(now hub.Progress) {
	percent := 100 * now.Done / max(now.Total, 1)
	step := percent / 25
	if p.redraw {
		step = percent
	}
	if now.Total < humanize.MByte && now.Done < now.Total || now.File == p.file && step == p.step {
		return
	}
	if now.File != p.file {
		p.endLine()
	}
	p.file, p.step = now.File, step
	format := "%s: %d%% of %s\n"
	if p.redraw {
		format = "\r%s: %d%% of %s"
	}
	fmt.Fprintf(p.w, format, now.File, percent, humanize.Bytes(uint64(now.Total)))
}

func (p *pullProgress) endLine() {
	if p.redraw && p.file != "" {
		fmt.Fprintln(p.w)
	}
}
