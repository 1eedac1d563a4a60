package pulumiplan

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"planls/internal/ingest/pulumiplan/program"
	"planls/internal/model/addr"
	"planls/internal/model/plan"
	"planls/internal/model/secret"
	"planls/internal/model/source"
)

// A builder holds what the parts of one plan share.
type builder struct {
	*Preview
	converter
	// program is nil if the changes are not to be placed.
	program *program.Program
	secrets *secret.Set
	// objects holds the new state of each resource that the program makes, and gone the old one of the others.
	objects, gone map[urn]*object
	// made holds the names of the former.
	made  map[string]bool
	sites map[urn]program.Site
	names map[urn]addr.Resource
	taken map[addr.Resource]int
}

// Plan interprets the preview, and places its changes in the program that it was made from. That may
// be nil, and the plan then has no Source.
func (p *Preview) Plan(in *program.Program) *plan.Plan {
	b := &builder{
		Preview: p, program: in, objects: map[urn]*object{}, gone: map[urn]*object{}, made: map[string]bool{},
		sites: map[urn]program.Site{}, names: map[urn]addr.Resource{}, taken: map[addr.Resource]int{},
	}
	project, stack := p.Names()
	result := &plan.Plan{Saved: &plan.Saved{Errored: p.failed}, Preview: &plan.Preview{Stack: stack, ActionsOnly: p.actionsOnly}}
	if in != nil && project != "" && in.Name != "" && project != in.Name {
		b.program = nil
		result.Problems = append(result.Problems, source.Problem{
			Severity: source.Warning, Summary: "The preview is of another project",
			Detail: fmt.Sprintf("It is of %s, and this is %s, so its changes are not placed in the program.", project, in.Name),
		})
	}

	outcomes := p.outcomes()
	changes := make([]*plan.Change, len(outcomes))
	for i, f := range outcomes {
		changes[i] = b.change(f)
		if f.leaves() {
			b.gone[f.URN] = f.Old
		} else {
			b.objects[f.URN], b.made[f.URN.split().name] = cmp.Or(f.New, &object{}), true
		}
	}
	if !p.failed {
		result.Outputs = b.converter.outputs(p.outputs)
	}
	b.learnSecrets(in, outcomes)
	b.name(outcomes, changes)
	result.SetChanges(changes)
	result.Secrets, result.Gaps = b.secrets, gapsOf(changes)
	result.Problems = append(result.Problems, b.problems()...)
	result.Saved.Incomplete = !p.failed && !p.addsUp(outcomes)
	if result.Saved.Incomplete {
		result.Problems = append(result.Problems, source.Problem{
			Severity: source.Warning, Summary: "The steps do not add up to Pulumi's own summary", Detail: "It counts " + p.counted() + ".",
		})
	}
	if in != nil {
		result.Dir, result.Source = in.Dir, b.sourceMap(in, outcomes, changes)
	}
	return result
}

// learnSecrets adds to those of the document the ones that the program spells out.
func (b *builder) learnSecrets(in *program.Program, outcomes []outcome) {
	all := b.converter.secrets
	if in != nil {
		all = append(all, in.Secrets()...)
	}
	var names strings.Builder
	members := map[string]bool{}
	for _, f := range outcomes {
		names.WriteString(f.URN.split().name + "\n")
		sites := b.sitesAround(f.URN) // a component passes its arguments on
		if own := b.siteOf(f.URN); own.Header.File != nil {
			sites = append(sites, own)
		}
		if sites == nil {
			continue
		}
		inputs, outputs := b.properties(f.New)
		for _, site := range sites {
			for _, found := range []program.Literals{site.Secrets(inputs), site.Secrets(outputs)} {
				all = append(all, found.Whole...)
				for _, text := range found.Members {
					members[text] = true
				}
			}
		}
	}
	for text := range members {
		// Such as a container's name beside its password. To mask it would hide which resource changes.
		if !strings.Contains(names.String(), text) {
			all = append(all, text)
		}
	}
	b.secrets = secret.NewSet(all)
}

// name gives each change its address. That has the parents' types only where it would be ambiguous without.
func (b *builder) name(outcomes []outcome, changes []*plan.Change) {
	alike := map[addr.Resource]map[urn]bool{}
	for _, f := range outcomes {
		short := b.short(f.URN)
		if alike[short] == nil {
			alike[short] = map[urn]bool{}
		}
		alike[short][f.URN] = true
	}
	for i, f := range outcomes {
		if _, named := b.names[f.URN]; !named {
			name := b.short(f.URN)
			if len(alike[name]) > 1 {
				name.Type = f.URN.split().types
			}
			b.taken[name]++
			if b.taken[name] > 1 { // masked names are alike
				name.Name += fmt.Sprint(" #", b.taken[name])
			}
			b.names[f.URN] = name
		}
		c := changes[i]
		c.Addr.Resource = b.names[f.URN]
		if f.leftover {
			c.Deposed = b.secrets.Mask(cmp.Or(cmp.Or(f.Old, &object{}).ID, "left over"))
		}
		if f.Old != nil && f.Old.URN.valid() && f.Old.URN != f.URN && !f.leaves() {
			c.MovedFrom = &addr.Instance{Resource: b.short(f.Old.URN)}
			if c.MovedFrom.Resource == c.Addr.Resource { // only its parent changed
				c.MovedFrom.Resource.Type = f.Old.URN.split().types
			}
		}
	}
}

func (b *builder) short(u urn) addr.Resource {
	parts := u.split()
	return addr.Resource{Mode: addr.Pulumi, Type: parts.ownType(), Name: b.secrets.Mask(parts.name)}
}

// address also serves for a resource that failed before it had a step.
func (b *builder) address(u urn) addr.Resource {
	if name, ok := b.names[u]; ok {
		return name
	}
	return b.short(u)
}

func gapsOf(changes []*plan.Change) []plan.Gap {
	var gaps []plan.Gap
	for _, c := range changes {
		gaps = append(gaps, c.Gaps...)
	}
	slices.SortFunc(gaps, func(a, b plan.Gap) int { return strings.Compare(a.Subject, b.Subject) })
	return slices.Compact(gaps)
}

func (p *Preview) counted() string {
	parts := []string{}
	for _, op := range slices.Sorted(maps.Keys(p.summary)) {
		parts = append(parts, fmt.Sprint(p.summary[op], " ", op))
	}
	return cmp.Or(strings.Join(parts, ", "), "nothing")
}
