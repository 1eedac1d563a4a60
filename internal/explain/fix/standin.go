package fix

import (
	"maps"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclwrite"
	"github.com/zclconf/go-cty/cty"

	"planls/internal/eval/config"
	"planls/internal/model/addr"
	"planls/internal/model/marks"
	"planls/internal/model/plan"
	"planls/internal/model/secret"
	"planls/internal/model/source"
)

// A stand-in is written as a form for the user to fill in. It holds no value from a state, which might be a secret
// and is known to be out of date. Its attributes are comments, so the plan stays as it is until one is filled in.

const standInAdvice = "# Uncomment and fill in what you know, and save. The rest stays missing."

// Settings is the file in which a unit's stand-ins are looked for.
type Settings struct {
	*source.File
	// New says that it does not exist yet.
	New bool
}

// LacksData reports whether a data source may have no result.
func (f *Fixer) LacksData() bool {
	return f.Plan != nil && slices.ContainsFunc(f.Plan.Gaps, func(gap plan.Gap) bool { return strings.Contains(gap.Subject, "data.") })
}

// standIns offers one for each data source without a result that a stretch of the file declares or rests on.
func (o *offer) standIns(u *Unit, from, to int) {
	f := u.Fixer
	if !u.isPlanned() || f.Settings == nil || !f.LacksData() {
		return
	}
	subjects := f.subjectsAt(u.Path, from, to)
	f.Config.Root.Walk(func(t *config.Tree) {
		for _, decl := range t.Module.Decls {
			data, ok := decl.(*config.Resource)
			if !ok || data.Addr.Mode != addr.Data {
				continue
			}
			address := t.Path.Qualify(data.Name)
			isSubject := subjects[address] || f.isAnchoredAt(t.Path, data.Name, u.Path, from, to)
			if isSubject && slices.ContainsFunc(f.Plan.Gaps, func(gap plan.Gap) bool { return gap.Subject == address }) {
				o.standIn(f, t, data)
			}
		}
	})
}

// isAnchoredAt reports whether a stretch of a file that is not the module's, such as a Terragrunt unit's, stands for a
// declaration or for the whole module. The user may have no other file to open.
func (f *Fixer) isAnchoredAt(module addr.Module, name, path string, from, to int) bool {
	isHere := func(at source.Range) bool {
		return at.File != nil && at.File.Path == path && at.Start <= to && from <= at.End
	}
	return f.Config.Source.File(path) == nil && (isHere(f.Plan.Source.Anchor(module, name)) || isHere(f.Plan.Source.Anchor(addr.Root, "")))
}

// subjectsAt returns the addresses of what a stretch declares and refers to, and of the gaps that its resources rest on.
func (f *Fixer) subjectsAt(path string, from, to int) map[string]bool {
	subjects := map[string]bool{}
	for _, d := range f.Config.Source.DeclarationsIn(path, from, to) {
		for _, module := range d.Modules {
			subjects[module.Qualify(d.Name)] = true
		}
	}
	for _, r := range f.Plan.Resources {
		if !subjects[r.Block.String()] {
			continue
		}
		for _, gap := range r.Gaps {
			subjects[gap.Subject] = true
		}
		for _, c := range r.Changes {
			for _, gap := range c.Gaps {
				subjects[gap.Subject] = true
			}
		}
	}
	if s := f.parse(f.Config.Source.File(path)); s != nil {
		for _, u := range s.uses() {
			if u.Range.Start.Byte > to || u.Range.End.Byte < from {
				continue
			}
			for _, d := range f.Config.Source.DeclarationsIn(path, u.Range.Start.Byte, u.Range.End.Byte) {
				for _, module := range d.Modules {
					subjects[module.Qualify(u.Name)] = true
				}
			}
		}
	}
	return subjects
}

func (o *offer) standIn(f *Fixer, in *config.Tree, data *config.Resource) {
	address, settings := in.Path.Qualify(data.Name), f.Settings()
	s := f.parse(settings.File)
	if s == nil || hasStandIn(s, address) {
		return
	}
	form := f.formOf(in.Path, data, o.secrets().InSource())
	if form == "" {
		return
	}
	text := "stand_in " + literal(cty.StringVal(address)) + " {\n  " + standInAdvice + "\n"
	for line := range strings.Lines(form) {
		text += "  # " + line
	}
	text += "}\n"
	if strings.HasSuffix(s.Text, "\n") {
		text = "\n" + text
	} else if s.Text != "" {
		text = "\n\n" + text
	}
	d := f.draft()
	d.insert(s, len(s.Text), text)
	fix := Fix{Title: o.secrets().Mask("Write a stand-in for " + address), Edits: d.edits}
	if settings.New {
		fix.Creates = settings.File
	}
	o.fixes = append(o.fixes, fix)
}

func hasStandIn(s *syntax, address string) bool {
	for _, b := range s.body.Blocks {
		if b.Type == "stand_in" && slices.Equal(b.Labels, []string{address}) {
			return true
		}
	}
	return false
}

// formOf returns a line for each attribute that is read and missing, with an empty value of its type. It leaves out
// those that are sensitive, which have no place in a file that is committed.
func (f *Fixer) formOf(module addr.Module, data *config.Resource, secrets *secret.Set) string {
	result := f.anyResult(module, data)
	if result == cty.NilVal {
		return ""
	}
	read, readsAll := f.attributesRead(module, data)
	file := hclwrite.NewEmptyFile()
	attributes := result.AsValueMap()
	for _, name := range slices.Sorted(maps.Keys(attributes)) {
		value := attributes[name]
		keys, isRead := read[name]
		if (isRead || readsAll) && !value.IsWhollyKnown() && !value.HasMarkDeep(marks.Sensitive) {
			file.Body().SetAttributeValue(name, blankOf(value.Type(), slices.DeleteFunc(keys, secrets.RevealedBy)))
		}
	}
	return string(file.Bytes())
}

// anyResult returns the object of some instance of a data source, or cty.NilVal.
func (f *Fixer) anyResult(module addr.Module, data *config.Resource) cty.Value {
	in := addr.Root
	for _, step := range module.Steps() {
		keys, _ := f.Values.Keys(in, step.Call())
		if len(keys) == 0 {
			return cty.NilVal
		}
		in = in.Child(step.Name, keys[0])
	}
	value, ok := f.Values.Value(in, data.Name)
	if !ok {
		return cty.NilVal
	}
	value, _ = value.Unmark()
	if data.Repetition.Kind != addr.Single && value.IsKnown() && value.CanIterateElements() && value.LengthInt() > 0 {
		value, _ = value.AsValueSlice()[0].Unmark()
	}
	if !value.IsKnown() || value.IsNull() || !value.Type().IsObjectType() {
		return cty.NilVal
	}
	return value
}

// attributesRead returns the attributes of a data source that its module names, each with the keys that it takes of
// it. It also reports whether some reference names none.
func (f *Fixer) attributesRead(module addr.Module, data *config.Resource) (read map[string][]string, readsAll bool) {
	read = map[string][]string{}
	for _, s := range f.files(module) {
		for _, u := range s.uses() {
			if u.Name != data.Name || u.attr.Name == "depends_on" {
				continue
			}
			steps := u.Rest
			if data.Repetition.Kind != addr.Single && len(steps) > 0 {
				steps = steps[1:]
			}
			if len(steps) == 0 {
				readsAll = true
				continue
			}
			name := addr.StepName(steps[0])
			read[name] = append(read[name], keysIn(steps[1:min(len(steps), 2)])...)
		}
	}
	return read, readsAll || len(read) == 0
}

func keysIn(steps hcl.Traversal) (keys []string) {
	for _, step := range steps {
		if index, ok := step.(hcl.TraverseIndex); ok && index.Key.Type() == cty.String {
			keys = append(keys, index.Key.AsString())
		} else if name := addr.StepName(step); name != "" {
			keys = append(keys, name)
		}
	}
	return keys
}

// blankOf returns an empty value of a type. One that has keys gets those that are given.
func blankOf(ty cty.Type, keys []string) cty.Value {
	switch {
	case ty == cty.Number:
		return cty.Zero
	case ty == cty.Bool:
		return cty.False
	case ty.IsListType() || ty.IsSetType() || ty.IsTupleType():
		return cty.EmptyTupleVal
	case ty == cty.String || ty == cty.DynamicPseudoType && len(keys) == 0:
		return cty.StringVal("")
	}
	members := map[string]cty.Value{}
	for _, key := range keys {
		inner := cty.String
		if ty.IsMapType() {
			inner = ty.ElementType()
		} else if ty.IsObjectType() && ty.HasAttribute(key) {
			inner = ty.AttributeType(key)
		}
		members[key] = blankOf(inner, nil)
	}
	return cty.ObjectVal(members)
}
