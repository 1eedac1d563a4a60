package engine

import (
	"maps"
	"slices"

	"github.com/zclconf/go-cty/cty"

	"planls/internal/eval/base"
	"planls/internal/eval/symbolic"
	"planls/internal/model/plan"
	"planls/internal/sys/sum"
)

// A provider cannot plan an edit of a setting that is missing. It may take an unknown map for an empty one, or change
// every object. So planls judges the edit as it does an argument's, by what each object has inherited.

// A settingEdit is an argument of a provider block that may differ from the baseline's.
type settingEdit struct {
	name string
	// now and was are as in a comparison.
	now cty.Value
	was []cty.Value
}

func (e settingEdit) appendTo(in sum.Input) sum.Input {
	return in.Text(e.name).Add(symbolic.Sum(e.now)).Add(symbolic.Sum(cty.TupleVal(e.was)))
}

// shapeNoPlan lists the provider arguments that say only how to reach an API, besides the accountArguments.
var shapeNoPlan = []string{
	"max_retries", "retry_mode", "request_timeout", "endpoints", "s3_use_path_style", "use_fips_endpoint", "http_proxy", "https_proxy",
	"shared_config_files", "shared_credentials_files", "skip_credentials_validation", "skip_metadata_api_check", "skip_region_validation",
}

// editedSettings lists the arguments of a provider block that may differ from the baseline's.
func (v *eval) editedSettings(body *symbolicBody) (edits []settingEdit) {
	name := v.node.name
	if v.node.decl == nil {
		name = "provider." + localName(v.node.home, v.node.source)
	}
	block := v.useBase().Find(v.id.module, name, v.id.key)
	for _, name := range body.names(block) {
		e := settingEdit{name: name, now: body.argument(name)}
		argument := func(b *base.Block) cty.Value { return b.Argument(v.ctx, name) }
		if symbolic.HasSymbols(e.now) {
			e.was = v.candidates(block, argument)
		} else if block != nil { // a setting that is known needs no witness, since the provider plans with it
			e.was = []cty.Value{argument(block)}
		}
		differs := func(was cty.Value) bool { return !symbolic.Same(e.now, was) }
		if block == nil && !e.now.IsNull() || slices.ContainsFunc(e.was, differs) {
			edits = append(edits, e)
		}
	}
	return edits
}

// noteEdit keeps an edit if something that is missing could hide its effect.
func (v *eval) noteEdit(c *configured, e settingEdit) {
	if slices.Contains(shapeNoPlan, e.name) || slices.Contains(accountArguments, e.name) {
		return
	}
	// A made-up object has inherited nothing from a setting that the base lacked, so the provider sees no loss.
	if v.Assume != nil && slices.ContainsFunc(e.was, symbolic.HasSymbols) {
		c.gaps, c.missing = plan.JoinGaps(c.gaps, v.Assume.Gap), append(c.missing, e.name)
	}
	c.edits = append(c.edits, e)
}

// An inheritance is the attribute of a resource that follows a setting of its provider.
type inheritance struct {
	attribute string
	// mergedWith names the resource's own map, if the setting is one that only adds to it.
	mergedWith string
}

// inheritances lists them by setting.
var inheritances = map[string]inheritance{
	"region": {attribute: "region"}, "zone": {attribute: "zone"}, "project": {attribute: "project"},
	"default_tags": {"tags_all", "tags"}, "default_labels": {"terraform_labels", "labels"},
}

// inherits reports whether the instance leaves an attribute to its provider.
func (s *resourceEval) inherits(attribute string) bool {
	attr := s.node.schema().Block.Attributes[attribute]
	return attr != nil && attr.Computed && s.config.GetAttr(attribute).IsNull()
}

// unappliedSettings lists the provider's edited settings, less those that a stored object shows to be applied.
func (s *resourceEval) unappliedSettings(stored cty.Value) (names []string) {
	for _, e := range s.provider.edits {
		follows := inheritances[e.name]
		mayBeNew := func(c comparison) bool { return s.judge(c) != unchanged }
		if s.Assume != nil || !s.inherits(follows.attribute) || slices.ContainsFunc(follows.comparisons(e, stored), mayBeNew) {
			names = append(names, e.name)
		}
	}
	return names
}

// doubtInherited shows what some maps of defaults may change, of those that are missing. A place changes nothing here,
// since the providers of AWS and Google leave an object where it is. One that does not says so itself.
func (s *resourceEval) doubtInherited(c *plan.Change, edited []string) {
	for _, setting := range s.provider.missing {
		follows := inheritances[setting]
		if follows.mergedWith == "" || !s.inherits(follows.attribute) || !slices.Contains(edited, setting) && !s.hasOtherProvider() {
			continue
		}
		c.After = withUnknown(c.After, follows.attribute)
		if c.Action == plan.NoOp {
			c.Action, c.Maybe = plan.Update, true
		}
	}
}

// comparisons sets each part of an edit against what a stored object has inherited.
func (i inheritance) comparisons(e settingEdit, stored cty.Value) (parts []comparison) {
	inherited := stored.GetAttr(i.attribute)
	if i.mergedWith == "" {
		return []comparison{{e.now, e.was, func(v cty.Value) symbolic.Fit { return symbolic.Matcher{}.Fit(v, inherited) }}}
	}
	// Only the edited keys are witnesses. The provider may ignore others or add its own, and the resource's own map wins.
	ownMap, _ := valueAt(stored, cty.GetAttrPath(i.mergedWith))
	own, merged := entriesOf(ownMap), entriesOf(inherited)
	isOwn := func(key string) bool { return own[key] != cty.NilVal }
	if len(e.was) == 0 {
		keys := editedKeys(e.now, cty.EmptyObjectVal)
		return []comparison{{e.now, nil, fitAtKeys(merged, slices.DeleteFunc(keys, isOwn)...)}}
	}
	for _, was := range e.was {
		keys := slices.DeleteFunc(editedKeys(e.now, was), isOwn)
		if len(keys) == 0 {
			parts = append(parts, comparison{e.now, []cty.Value{was}, fitAtKeys(merged)})
		}
		for _, key := range keys {
			parts = append(parts, comparison{e.now, []cty.Value{was}, fitAtKeys(merged, key)})
		}
	}
	return parts
}

// fitAtKeys returns a test of whether some keys of a stored map may have come from a setting's defaults.
func fitAtKeys(merged map[string]cty.Value, keys ...string) func(setting cty.Value) symbolic.Fit {
	return func(setting cty.Value) (fit symbolic.Fit) {
		defaults, hasKnownKeys := defaultsIn(setting)
		for _, key := range keys {
			value, isSet := defaults[key]
			switch old, isStored := merged[key]; {
			case !hasKnownKeys:
			case isSet && isStored:
				fit = max(fit, symbolic.Matcher{Verbatim: true}.Fit(value, old))
			case isSet || isStored:
				fit = symbolic.Contradicted
			}
		}
		return fit
	}
}

// editedKeys lists the known keys at which two versions of a setting's defaults may differ.
func editedKeys(setting, earlier cty.Value) (keys []string) {
	now, _ := defaultsIn(setting)
	was, _ := defaultsIn(earlier)
	for key, value := range now {
		if was[key] == cty.NilVal || !symbolic.Same(value, was[key]) {
			keys = append(keys, key)
		}
	}
	for key := range was {
		if now[key] == cty.NilVal {
			keys = append(keys, key)
		}
	}
	return keys
}

// defaultsIn returns the entries of a symbolic map of defaults, or of the block that holds one, if their keys are known.
func defaultsIn(setting cty.Value) (entries map[string]cty.Value, hasKnownKeys bool) {
	if !isBlank(setting) && setting.Type().IsTupleType() {
		setting = symbolic.At(setting, cty.GetAttrPath("tags"))
	}
	if symbolic.HasSymbols(symbolic.Keys(setting)) {
		return nil, false
	}
	return entriesOf(setting), true
}

// entriesOf returns the members of an unmarked map or object that are not null, and none for any other value.
func entriesOf(v cty.Value) map[string]cty.Value {
	if v == cty.NilVal || !v.IsKnown() || v.IsNull() || !v.Type().IsMapType() && !v.Type().IsObjectType() {
		return nil
	}
	entries := v.AsValueMap()
	maps.DeleteFunc(entries, func(_ string, member cty.Value) bool { return member.IsNull() })
	return entries
}
