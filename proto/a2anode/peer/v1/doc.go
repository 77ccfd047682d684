// Package peerv1 is what nodes send each other and keep on disk, generated from
// the .proto files here. A record travels and is stored as the bytes that were
// signed, so fields that a node does not know survive it.
package peerv1
