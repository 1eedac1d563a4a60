package standin

import (
	"context"
	"encoding/binary"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/zclconf/go-cty/cty"

	"planls/internal/provider"
	"planls/internal/sys/sum"
)

// maxRefusals bounds how often a provider is asked again about one object.
const maxRefusals = 40

// disguises are the forms that providers check strings for even in a prior object. Each makes one from a number
// that stands for the text. The last, for a string that must be one of a few, is null.
var disguises = []func(n uint32) cty.Value{
	func(n uint32) cty.Value {
		return cty.StringVal(fmt.Sprintf("arn:aws:iam::000000000000:stand-in/%d", n))
	},
	func(n uint32) cty.Value { return cty.StringVal(time.Unix(int64(n), 0).UTC().Format(time.RFC3339)) },
	func(n uint32) cty.Value { return cty.StringVal(fmt.Sprintf(`{"stand-in":%d}`, n)) },
	func(n uint32) cty.Value {
		return cty.StringVal(fmt.Sprintf("10.%d.%d.%d/32", byte(n), byte(n>>8), byte(n>>16)))
	},
	func(uint32) cty.Value { return cty.NullVal(cty.String) },
}

// Plan asks a provider to plan from a made-up object, and asks again with other stand-ins if it refuses those.
// The answer has them as the object does.
func Plan(ctx context.Context, p provider.Configured, request provider.PlanRequest, object *Value) (provider.PlanResponse, error) {
	answer, err := planDisguised(ctx, p, request)
	if err != nil || !answer.Diagnostics.HasErrors() {
		return answer, err
	}
	// A provider may take what it would have computed for something that the user has set, and find that it conflicts with the rest.
	zeros := zerosFor(object, request.Config)
	if len(zeros) == 0 {
		return answer, nil
	}
	prior := request.Prior.Value
	request.Prior.Value, request.Proposed = withAttributes(prior, zeros), withAttributes(request.Proposed, zeros)
	second, err := planDisguised(ctx, p, request)
	if err != nil || second.Diagnostics.HasErrors() {
		return second, err
	}
	kept := map[string]cty.Value{}
	for name := range zeros {
		if isZero(second.Planned.GetAttr(name)) {
			kept[name] = prior.GetAttr(name)
		}
	}
	second.Planned = withAttributes(second.Planned, kept)
	return second, nil
}

// zerosFor returns a zero for each computed string or number of an object, but for those that identify it or are now configured.
func zerosFor(object *Value, config cty.Value) map[string]cty.Value {
	zeros := map[string]cty.Value{}
	keys, parts := object.elements()
	for i, part := range parts {
		switch name := keys[i].AsString(); {
		case part.kind != computed || part.isIdentity() || !config.GetAttr(name).IsNull():
		case part.open.Type() == cty.String:
			zeros[name] = cty.StringVal("")
		case part.open.Type() == cty.Number:
			zeros[name] = cty.Zero
		}
	}
	return zeros
}

func withAttributes(object cty.Value, others map[string]cty.Value) cty.Value {
	attrs := object.AsValueMap()
	maps.Copy(attrs, others)
	return cty.ObjectVal(attrs)
}

// planDisguised gives another form to each stand-in that the provider refuses for its form, and takes that off the answer.
func planDisguised(ctx context.Context, p provider.Configured, request provider.PlanRequest) (provider.PlanResponse, error) {
	worn := map[string]int{} // by a stand-in's text, one more than the index of its disguise
	for refusals := 0; ; refusals++ {
		disguised := request
		for _, value := range []*cty.Value{&disguised.Prior.Value, &disguised.Config, &disguised.Proposed} {
			*value = disguise(*value, worn)
		}
		answer, err := p.Plan(ctx, disguised)
		switch {
		case err != nil:
			return answer, err
		case !answer.Diagnostics.HasErrors():
			answer.Planned = reveal(answer.Planned, request.Proposed, worn)
			return answer, nil
		case refusals == maxRefusals || !changeDisguises(worn, answer.Diagnostics, request):
			return answer, nil
		}
	}
}

// Blamed reports whether an error is about a stand-in.
func Blamed(verdict provider.Diagnostics) bool {
	return slices.ContainsFunc(verdict, func(d provider.Diagnostic) bool { return !d.Warning && In(d.Summary+d.Detail) })
}

func disguiseOf(text string, worn map[string]int) cty.Value {
	id := sum.Of(text)
	return disguises[worn[text]-1](binary.BigEndian.Uint32(id[:]) >> 1)
}

func disguise(value cty.Value, worn map[string]int) cty.Value {
	if len(worn) == 0 {
		return value
	}
	disguised, _ := cty.Transform(value, func(_ cty.Path, part cty.Value) (cty.Value, error) { // which never fails
		if isText(part) && worn[part.AsString()] > 0 {
			return disguiseOf(part.AsString(), worn), nil
		}
		return part, nil
	})
	return disguised
}

// reveal undoes disguise. A null can be told from any other only by where it was proposed.
func reveal(planned, proposed cty.Value, worn map[string]int) cty.Value {
	if len(worn) == 0 {
		return planned
	}
	texts := map[string]string{}
	for text := range worn {
		if form := disguiseOf(text, worn); !form.IsNull() {
			texts[form.AsString()] = text
		}
	}
	revealed, _ := cty.Transform(planned, func(at cty.Path, part cty.Value) (cty.Value, error) { // which never fails
		if isText(part) && texts[part.AsString()] != "" {
			return cty.StringVal(texts[part.AsString()]), nil
		}
		if part.IsNull() {
			if given, err := at.Apply(proposed); err == nil && isText(given) && worn[given.AsString()] == len(disguises) {
				return given, nil
			}
		}
		return part, nil
	})
	return revealed
}

// changeDisguises moves each stand-in that is refused on to its next disguise, and reports whether any has one left.
func changeDisguises(worn map[string]int, verdict provider.Diagnostics, request provider.PlanRequest) bool {
	refused := map[string]bool{}
	for _, d := range verdict {
		if d.Warning || len(d.Path) == 0 {
			continue
		}
		for _, value := range []cty.Value{request.Prior.Value, request.Config} {
			for _, part := range cty.DeepValues(nearest(value, d.Path)) {
				if isText(part) && In(part.AsString()) && worn[part.AsString()] < len(disguises) {
					refused[part.AsString()] = true
				}
			}
		}
	}
	for text := range refused {
		worn[text]++
	}
	return len(refused) > 0
}

// nearest follows a path as far as it can. The protocol cannot say which element of a set it means.
func nearest(value cty.Value, path cty.Path) cty.Value {
	for _, step := range path {
		part, err := step.Apply(value)
		if err != nil {
			break
		}
		value = part
	}
	return value
}
