// Package signing holds a fleet's trust: its root, the credentials issued
// under that root, and the signatures that they put on records and cards.
//
// Package ca issues a [Credential], which signs. A [Fleet] turns the
// certificates that come with a signature or a connection into an [Identity],
// which verifies.
//
// Outside a fleet, package jws signs and verifies cards.
//
// An Identity exists only for a chain that leads to its fleet's root and names
// one namespace of that fleet. Nothing here reads the clock: the caller says
// at what time an Identity must be valid.
package signing
