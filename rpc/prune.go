package rpc

import (
	"cmp"

	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/a2a-node/a2a-node/cardstore"
	a2anodev1 "github.com/a2a-node/a2a-node/proto/a2anode/v1"
	"github.com/a2a-node/a2a-node/rpc/apierror"
)

// Prune removes the dead nodes of the node's namespace, and their instances.
func (s *Service) Prune(_ Caller, request *a2anodev1.PruneRequest) (*a2anodev1.PruneResponse, error) {
	age := defaultPruneAge
	switch given := request.GetOlderThan(); {
	case len(request.ProtoReflect().GetUnknown()) > 0:
		return nil, errUnknownField
	case given == nil:
	case !given.IsValid() || given.AsDuration() < 0:
		return nil, apierror.New(apierror.Invalid, "olderThan is negative or out of range: give a duration such as 30m, or leave it out")
	default:
		age = given.AsDuration()
	}
	if err := cmp.Or(s.node.Unsynced(), s.node.Ready()); err != nil {
		return nil, apierror.New(apierror.Unavailable, "this node cannot tell which nodes are dead until it has synced: %v", err)
	}
	pruned, err := s.node.Prune(age)
	if err != nil {
		return nil, err
	}
	response := new(a2anodev1.PruneResponse)
	for _, node := range pruned {
		response.Nodes = append(response.Nodes, prunedMessage(node))
	}
	return response, nil
}

func prunedMessage(node cardstore.DeadNode) *a2anodev1.PrunedNode {
	message := &a2anodev1.PrunedNode{Id: node.ID, LastContact: timestamppb.New(node.LastContact), Instances: int32(len(node.Instances))}
	if node.Node != nil {
		message.Name, message.Region = node.Node.GetNode().GetName(), node.Node.GetNode().GetRegion()
	} else {
		instance := node.Instances[0].GetInstance()
		message.Name, message.Region = instance.GetNodeName(), instance.GetRegion()
	}
	return message
}
