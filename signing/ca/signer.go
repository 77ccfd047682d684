package ca

import (
	"context"
	"crypto"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"regexp"

	"github.com/sigstore/sigstore/pkg/signature"
	"github.com/sigstore/sigstore/pkg/signature/kms"
	"github.com/sigstore/sigstore/pkg/signature/kms/cliplugin"
	"github.com/sigstore/sigstore/pkg/signature/options"

	"github.com/a2a-node/a2a-node/signing/internal/keyfile"
	"github.com/a2a-node/a2a-node/signing/internal/sigkey"
)

// kmsPattern matches a KMS reference. Its first part names a program, and so
// may not be a path.
var kmsPattern = regexp.MustCompile(`^([A-Za-z0-9][A-Za-z0-9_-]*)://`)

// A Password supplies the password of a key file. It is called only for a key
// that has one.
type Password func() ([]byte, error)

// OpenSigner opens the key that ref names, as cosign's --key does: NAME://KEY is
// a key in a KMS, reached through the program sigstore-kms-NAME on the PATH, and
// anything else is a PEM file. The end of ctx ends a KMS's signer. password may
// be nil.
func OpenSigner(ctx context.Context, ref string, password Password) (signature.Signer, error) {
	signer, err := openSigner(ctx, ref, password)
	if err != nil {
		return nil, fmt.Errorf("cannot open the key %s: %w", ref, err)
	}
	return signer, nil
}

func openSigner(ctx context.Context, ref string, password Password) (signature.Signer, error) {
	if kmsPattern.MatchString(ref) {
		return openKMS(ctx, ref)
	}
	b := &keyfile.Bundle{Password: password}
	if err := b.Read(ref); err != nil {
		return nil, err
	}
	key, err := b.Key()
	if err != nil {
		return nil, err
	}
	return sigkey.NewSigner(key), nil
}

// A kmsSigner bounds each call of a plugin, and remembers the public key, since
// each call starts a process.
type kmsSigner struct {
	ctx    context.Context // Sigstore's methods take none.
	remote signature.Signer
	public crypto.PublicKey
}

func openKMS(ctx context.Context, ref string) (signature.Signer, error) {
	s := &kmsSigner{ctx: ctx}
	var err error
	s.remote, err = kms.Get(ctx, ref, crypto.SHA256)
	if errors.Is(err, exec.ErrNotFound) {
		plugin := cliplugin.PluginBinaryPrefix + kmsPattern.FindStringSubmatch(ref)[1]
		return nil, fmt.Errorf("there is no program %s on the PATH\n"+
			"  install the sigstore plugin of your KMS; the providers that cosign has built in, such as awskms, are not built in here", plugin)
	} else if err != nil {
		return nil, err
	}
	s.public, err = askKMS(ctx, func(bound options.RequestContext) (crypto.PublicKey, error) { return s.remote.PublicKey(bound) })
	if err != nil {
		return nil, fmt.Errorf("%w\n  check that the key exists, and that you may use it", err)
	}
	alg, err := sigkey.AlgorithmOf(s.public)
	if err != nil {
		return nil, err
	}
	// A plugin is told its hash at the start, and only the key shows which it is.
	if s.remote, err = kms.Get(ctx, ref, alg.Hash); err != nil {
		return nil, err
	}
	return s, nil
}

func (s *kmsSigner) PublicKey(...signature.PublicKeyOption) (crypto.PublicKey, error) {
	return s.public, nil
}

func (s *kmsSigner) SignMessage(message io.Reader, opts ...signature.SignOption) ([]byte, error) {
	return askKMS(s.ctx, func(bound options.RequestContext) ([]byte, error) {
		return s.remote.SignMessage(message, append([]signature.SignOption{bound}, opts...)...)
	})
}

func askKMS[T any](ctx context.Context, call func(options.RequestContext) (T, error)) (T, error) {
	ctx, cancel := context.WithTimeout(ctx, kmsTimeout)
	defer cancel()
	answer, err := call(options.WithContext(ctx))
	if err != nil && ctx.Err() != nil {
		err = fmt.Errorf("the KMS did not answer: %w", ctx.Err())
	}
	return answer, err
}

// A certificateSigner lets crypto/x509 sign with any sigstore signer.
type certificateSigner struct {
	signer signature.Signer
	public crypto.PublicKey
}

func (s certificateSigner) Public() crypto.PublicKey { return s.public }

func (s certificateSigner) Sign(_ io.Reader, digest []byte, opts crypto.SignerOpts) ([]byte, error) {
	return s.signer.SignMessage(nil, options.WithDigest(digest), options.WithCryptoSignerOpts(opts))
}
