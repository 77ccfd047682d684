// Package compat holds the tests that freeze what has been released: the HTTP
// JSON, the stored files and the peer protocol.
//
// They use only the binary and the packages client and proto, so no change to
// the internals is a reason to edit them or their data. Each test of answers or
// files also runs on the release, built from git history, which keeps them from
// being edited to fit a later binary.
package compat
