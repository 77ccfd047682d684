package rpc_test

import (
	"testing"

	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/reflect/protoregistry"

	"github.com/a2a-node/a2a-node/rpc"
	"github.com/a2a-node/a2a-node/rpc/auth"
)

func TestEveryGRPCMethodHasAnOperationOfItsName(t *testing.T) {
	methods := 0
	protoregistry.GlobalFiles.RangeFilesByPackage("a2anode.v1", func(file protoreflect.FileDescriptor) bool {
		for i := range file.Services().Len() {
			service := file.Services().Get(i)
			for j := range service.Methods().Len() {
				methods++
				name := string(service.Methods().Get(j).Name())
				if op := rpc.GRPCOperation("/" + string(service.FullName()) + "/" + name); op.Name != name {
					t.Errorf("%s has the operation %q", name, op.Name)
				}
			}
		}
		return true
	})
	if methods == 0 {
		t.Error("the API has no methods")
	}
}

func TestMethodThatIsMissingFromTheTableNeedsTheRightToWrite(t *testing.T) {
	if op := rpc.GRPCOperation("/a2anode.v1.Discovery/Later"); op.Right != auth.Write {
		t.Errorf("got %+v", op)
	}
}
