// Package sdktest holds tests that run the real Python and JavaScript A2A SDKs
// against the real binary, both ways: as agents whose cards a node publishes, and
// as callers that verify the cards that it serves.
//
// scripts/sdks installs the SDKs. The tests skip unless A2A_NODE_TEST_SDKS names
// the folder that it prints.
package sdktest
