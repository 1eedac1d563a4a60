package engine

import (
	"maps"
	"slices"

	"github.com/zclconf/go-cty/cty"

	"planls/internal/model/addr"
	"planls/internal/model/state"
	"planls/internal/schema"
	"planls/internal/sys/sum"
)

// A providerScope says where a provider block makes its data sources look. A result in state that was read
// in another region or account is no answer, though the data source's own arguments match.
type providerScope struct {
	// settings covers the value of each argument that may matter.
	settings sum.Sum
	// region is the block's, if it is known. State often records that of a result.
	region string
	// regionEdited and edited say that the region, or another argument that may matter, was edited.
	regionEdited, edited bool
}

func (s providerScope) appendTo(in sum.Input) sum.Input {
	return in.Add(s.settings).Bool(s.regionEdited).Bool(s.edited)
}

// irrelevantToReads lists the provider arguments that are known not to change what a data source finds.
var irrelevantToReads = []string{"default_tags", "ignore_tags", "default_labels", "features", "max_retries", "retry_mode"}

// scopeOf takes the provider block's unmarked value.
func (v *eval) scopeOf(block *schema.Block, value cty.Value) (s providerScope) {
	// Without a stored result there is no need to load the baseline, which runs git.
	isData := func(o *state.Object) bool { return o.Addr.Resource.Mode == addr.Data }
	compare := v.node.decl != nil && v.Baseline != nil && (v.isStack() || slices.ContainsFunc(v.State.Objects, isData))
	var settings sum.Input
	arguments := value.AsValueMap()
	s.region = knownString(arguments["region"])
	for _, name := range slices.Sorted(maps.Keys(arguments)) {
		// Another credential is most often for the same account.
		if attr := block.Attributes[name]; attr != nil && attr.Sensitive || slices.Contains(irrelevantToReads, name) {
			continue
		}
		d, _ := digestOf(arguments[name])
		settings = settings.Add(d.sum)
		edited := compare && (v.isEdited(name) || v.hasEditedInput(name))
		if name == "region" {
			s.regionEdited = edited
		} else {
			s.edited = s.edited || edited
		}
	}
	s.settings = settings.Sum()
	return s
}

// excludes reports whether a data source's stored result may have been read elsewhere.
func (s providerScope) excludes(config, stored cty.Value, block *schema.Block) bool {
	own, was := config.AsValueMap(), ""
	if attr := block.Attributes["region"]; attr != nil && attr.Optional { // else it is that of what was found
		was = knownString(stored.GetAttr("region"))
	}
	switch {
	case s.edited:
		return true
	case knownString(own["region"]) != "", knownString(own["self_link"]) != "": // it says where to look
		return false
	case s.region != "" && was != "":
		return s.region != was
	default:
		return s.regionEdited
	}
}

func knownString(v cty.Value) string {
	if v == cty.NilVal || v.Type() != cty.String || !v.IsKnown() || v.IsNull() {
		return ""
	}
	return v.AsString()
}
