// Package a2anodev1 is the gRPC API that a node offers to the agents beside
// it, generated from the .proto files here. A card in it is always JSON text,
// never a message, so that its signatures hold.
package a2anodev1
