package engine

import (
	"fmt"
	"maps"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"
	ctyjson "github.com/zclconf/go-cty/cty/json"

	"planls/internal/eval/symbolic"
	"planls/internal/model/addr"
	"planls/internal/model/marks"
	"planls/internal/model/plan"
	"planls/internal/provider"
	"planls/internal/sys/sum"
)

// A Question is about something that only the network could tell, and that the engine's caller may
// have learnt in another way.
type Question struct {
	Topic Topic
	// Address is that of the instance that asks.
	Address string
	Detail  string
}

// A Topic is a kind of Question.
type Topic int

// The topics.
const (
	// StandIn asks for an object with some attributes of a data source that has no result. Detail is
	// the address of its block.
	StandIn Topic = iota
	// RemoteState asks for the outputs of a terraform_remote_state, as an object. Detail is its
	// backend, config and workspace, as a JSON object.
	RemoteState
	// FreshRead asks whether a real plan read the data source's result in state with the arguments
	// that it has now, as a bool. Detail is their fingerprint.
	FreshRead
	// Imported asks for the object that a real plan found for an import. Detail is the fingerprint
	// of its ID or identity.
	Imported
	// Planned asks for the attributes that a data source is to have once another unit is applied, as an object.
	Planned
)

// An Answer has a Value unless it is the zero Answer, which says that nothing is known.
type Answer struct {
	// Stamp changes whenever Value does.
	Stamp string
	// Value is wholly known, unless the topic is Planned. Its only mark is marks.Sensitive.
	Value cty.Value
}

// Asked returns the questions on which the last plan depends, each with the block that asked.
func (e *Engine) Asked() map[Question]addr.Block {
	asked := map[Question]addr.Block{}
	if e.graph == nil {
		return asked
	}
	for _, n := range e.graph.reporting {
		for _, read := range n.reads {
			if read.kind == readOutside {
				asked[read.outside] = n.block
			}
		}
	}
	return asked
}

// askOutside records its question as one to the files is, so that a new answer dirties what asked.
func (s *resourceEval) askOutside(topic Topic, detail string) (cty.Value, bool) {
	if s.Outside == nil {
		return cty.NilVal, false
	}
	q := Question{topic, s.addr.String(), detail}
	answer := s.Outside(q)
	s.cell.reads = append(s.cell.reads, inputRead{readRequest{kind: readOutside, outside: q}, readAnswer{text: answer.Stamp}})
	return answer.Value, answer.Stamp != ""
}

func fingerprint(s sum.Sum) string { return fmt.Sprintf("%x", s[:]) }

// readRemoteState returns nil unless this is a terraform_remote_state whose state has been fetched.
func (s *resourceEval) readRemoteState(gaps []plan.Gap) *result {
	if s.node.source != addr.Builtin || !s.config.IsWhollyKnown() {
		return nil
	}
	attrs := s.config.AsValueMap()
	place := cty.ObjectVal(map[string]cty.Value{"backend": attrs["backend"], "config": attrs["config"], "workspace": attrs["workspace"]})
	detail, err := ctyjson.SimpleJSONValue{Value: place}.MarshalJSON()
	if err != nil {
		return nil
	}
	fetched, ok := s.askOutside(RemoteState, string(detail))
	if !ok {
		return nil
	}
	s.noteSecrets(fetched) // the CLIs drop these marks, so only the set of secrets can hide them
	fetched, _ = fetched.UnmarkDeep()
	outputs := map[string]cty.Value{}
	if defaults := attrs["defaults"]; !defaults.IsNull() {
		maps.Copy(outputs, defaults.AsValueMap())
	}
	maps.Copy(outputs, fetched.AsValueMap())
	attrs["outputs"] = cty.ObjectVal(outputs)
	return s.haveRead(cty.ObjectVal(attrs), gaps)
}

// lastRead says what a real plan makes of the data source's result in state: that it was read with
// the arguments that the block has now, or with others. Without such a plan it says neither.
func (s *resourceEval) lastRead() (same, other bool) {
	in := sum.Input{}.Add(s.digest.sum).Add(s.provider.scope.settings)
	for _, path := range openGapPaths(s.config, s.marked) {
		step, _ := path[0].(cty.GetAttrStep)
		in = in.Add(symbolic.Sum(s.versions().now.argument(step.Name)))
	}
	for _, path := range s.programFiles() {
		in = in.Text(s.recordFile(readContent, path))
	}
	answer, ok := s.askOutside(FreshRead, fingerprint(in.Sum()))
	return ok && answer.True(), ok && answer.False()
}

// standIn lays what the user gave for a data source without a result over its attributes, and returns
// the paths of those.
func (s *resourceEval) standIn(attrs map[string]cty.Value) (paths []cty.Path) {
	given, ok := s.askOutside(StandIn, s.addr.Block().String())
	if !ok {
		return nil
	}
	ty := s.node.schema().Block.Type()
	for key, part := range given.Elements() {
		name := key.AsString()
		if !ty.HasAttribute(name) {
			s.report(hcl.Diagnostics{warningAt(s.decl.Header, "Invalid stand-in", "%s has no attribute %q.", s.addr.Resource.Type, name)})
			continue
		}
		part, err := convert.Convert(padded(part, ty.AttributeType(name)), ty.AttributeType(name))
		if err != nil {
			s.report(hcl.Diagnostics{warningAt(s.decl.Header, "Invalid stand-in", "Its %s is not suitable: %s.", name, err)})
			continue
		}
		attrs[name] = part
		paths = append(paths, cty.GetAttrPath(name))
	}
	return paths
}

// padded gives each object within a value the attributes that it lacks to be of a type, as unknowns.
func padded(value cty.Value, ty cty.Type) cty.Value {
	if value.IsNull() || !value.CanIterateElements() {
		return value
	}
	switch keyed := value.Type().IsObjectType(); {
	case keyed && (ty.IsObjectType() || ty.IsMapType()):
		members := map[string]cty.Value{}
		if ty.IsObjectType() {
			for name, wanted := range ty.AttributeTypes() {
				members[name] = cty.UnknownVal(wanted)
			}
		}
		for name, member := range value.AsValueMap() {
			if ty.IsMapType() {
				member = padded(member, ty.ElementType())
			} else if ty.HasAttribute(name) {
				member = padded(member, ty.AttributeType(name))
			}
			members[name] = member
		}
		return cty.ObjectVal(members)
	case !keyed && (ty.IsListType() || ty.IsSetType()):
		elements := value.AsValueSlice()
		for i := range elements {
			elements[i] = padded(elements[i], ty.ElementType())
		}
		return cty.TupleVal(elements)
	}
	return value
}

// importedOutside returns the object that a real plan found for the instance's import, or nil.
func (s *resourceEval) importedOutside() *storedObject {
	found, ok := s.askOutside(Imported, fingerprint(s.importing.sum))
	if !ok {
		return nil
	}
	value, marked := found.UnmarkDeepWithPaths()
	if value.Type().TestConformance(s.node.schema().Block.Type()) != nil { // the provider has been replaced since
		return nil
	}
	return &storedObject{provider.Object{Value: value}, marks.Paths(marked, marks.Sensitive)}
}
