package cli

import (
	"bufio"
	"cmp"
	"errors"
	"io"
	"io/fs"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/a2a-node/a2a-node/enrol"
	"github.com/a2a-node/a2a-node/enrol/invitation"
	"github.com/a2a-node/a2a-node/enrol/workload"
	"github.com/a2a-node/a2a-node/internal/node"
)

// maxFileName is shorter than any invitation, and longer than a path that holds the start of one.
const maxFileName = 200

// identityOptions are the flags of run that say how a node gets its credential, and gives others theirs.
type identityOptions struct {
	credential, enroll string
	// enrollText is what enroll stands for, if that is no file that can be read again.
	enrollText    string
	issuer        string
	issuerLife    duration
	issuerCluster string
	issuerAllow   []string
}

func (o *identityOptions) register(flags *pflag.FlagSet) {
	flags.StringVar(&o.credential, "credential", "", "`PATH` of a credential, or of a folder with tls.crt, tls.key and ca.crt")
	flags.StringVar(&o.enroll, "enroll", "", "get and renew a credential with the invitation or service account token in `FILE`; or the invitation itself, or - for stdin")
	flags.StringVar(&o.issuer, "issuer", "", "enrol and renew nodes with the intermediate in `DIR`")
	flags.Var(&o.issuerLife, "issuer-life", "the life of its certificates, a `DURATION` (default 30d)")
	flags.StringVar(&o.issuerCluster, "issuer-cluster", "", "enrol pods by their tokens, whose keys are at `SOURCE`: kubernetes, a URL or a file")
	flags.StringSliceVar(&o.issuerAllow, "issuer-allow", nil, "enrol the pods of `K8S_NAMESPACE/SERVICE_ACCOUNT[=NAMESPACE]`; either part may be * (repeatable)")
}

// readOnce reads an --enroll that cannot be read again: stdin, a pipe, or the invitation itself.
func (o *identityOptions) readOnce(cmd *cobra.Command) (err error) {
	var in io.Reader
	switch info, statErr := os.Stat(o.enroll); {
	case o.enroll == "-":
		if in = cmd.InOrStdin(); isTerminalInput(in) {
			cmd.PrintErr("Paste the invitation: ")
			line, _ := bufio.NewReader(in).ReadString('\n')
			in = strings.NewReader(line)
		}
	case statErr != nil && strings.Contains(o.enroll, invitation.Prefix) && (len(o.enroll) > maxFileName || !strings.ContainsAny(o.enroll, `./\`)):
		in = strings.NewReader(o.enroll)
	case statErr == nil && info.Mode()&(fs.ModeNamedPipe|fs.ModeSocket) != 0:
		file, err := os.Open(o.enroll)
		if err != nil {
			return err
		}
		defer file.Close()
		in = file
	default:
		return nil
	}
	o.enrollText, err = enrol.ReadText(in)
	o.enroll, o.enrollText = "", o.enrollText+"\n" // Even nothing is then text, and is refused as such.
	return err
}

// apply checks the flags, and adds them to a config that has all the others.
func (o *identityOptions) apply(config *node.Config) error {
	enrolls, hasEnrolled := cmp.Or(o.enroll, o.enrollText) != "", enrol.HasCredential(config.DataDir)
	switch {
	case o.credential == "" && !enrolls && o.issuer == "" && !hasEnrolled:
		return errors.New("run needs --credential, --enroll or --issuer\n  make a credential with: a2a-node init FLEET && a2a-node issue NAMESPACE")
	case o.credential != "" && enrolls:
		return errors.New("--enroll takes the place of --credential: leave one out")
	case enrolls && !hasEnrolled && len(config.Join) == 0:
		return errors.New("--enroll needs --join, with the address of any node of the fleet")
	case o.issuer == "" && (o.issuerLife != 0 || o.issuerCluster != "" || len(o.issuerAllow) > 0):
		return errors.New("--issuer-life, --issuer-cluster and --issuer-allow need --issuer")
	case o.issuerCluster == "" && len(o.issuerAllow) > 0:
		return errors.New("--issuer-allow needs --issuer-cluster")
	case o.issuerLife != 0 && time.Duration(o.issuerLife) < enrol.MinLife:
		return errors.New("--issuer-life must be at least " + enrol.MinLife.String())
	}
	config.Credential, config.Enroll, config.EnrollText = o.credential, o.enroll, o.enrollText
	config.Issuer, config.IssuerLife = o.issuer, time.Duration(o.issuerLife)
	for _, text := range o.issuerAllow {
		rule, err := workload.ParseRule(text)
		if err != nil {
			return usagef("--issuer-allow: %w", err)
		}
		config.IssuerAllow = append(config.IssuerAllow, rule)
	}
	if o.issuerCluster != "" {
		source, err := workload.ParseSource(o.issuerCluster)
		if err != nil {
			return usagef("--issuer-cluster: %w", err)
		}
		config.IssuerCluster = &source
	}
	return nil
}
