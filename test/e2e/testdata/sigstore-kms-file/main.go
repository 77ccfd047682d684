// Command sigstore-kms-file is a sigstore KMS plugin whose keys are PEM files,
// named file://PATH.
package main

import (
	"log"
	"os"

	"github.com/sigstore/sigstore/pkg/signature"
	"github.com/sigstore/sigstore/pkg/signature/kms"
	"github.com/sigstore/sigstore/pkg/signature/kms/cliplugin/handler"
)

// A key signs and shows its public half. Any request to manage keys crashes it.
type key struct {
	signature.SignerVerifier
	unsupported
}

type unsupported struct{ kms.SignerVerifier }

func main() {
	args, err := handler.GetPluginArgs(os.Args)
	if err != nil {
		log.Fatal(err)
	}
	signer, err := signature.LoadSignerVerifierFromPEMFile(args.InitOptions.KeyResourceID, args.InitOptions.HashFunc, nil)
	if err != nil {
		log.Fatal(err, handler.WriteErrorResponse(os.Stdout, err))
	}
	if _, err := handler.Dispatch(os.Stdout, os.Stdin, args, key{SignerVerifier: signer}); err != nil {
		log.Fatal(err)
	}
}
