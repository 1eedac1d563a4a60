package pulumiplan

import (
	"cmp"
	"net/url"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"planls/internal/ingest/pulumiplan/program"
	"planls/internal/model/addr"
	"planls/internal/model/plan"
	"planls/internal/model/source"
)

// siteOf returns where the program itself makes a resource, or the zero Site.
func (b *builder) siteOf(u urn) program.Site {
	site, known := b.sites[u]
	if known || b.program == nil || !u.valid() || u.isStack() {
		return site
	}
	parts := u.split()
	site = b.program.Declared(parts.types, parts.name)
	if o := b.objects[u]; o != nil && site.Header.File == nil {
		site = b.called(o, parts.name)
	}
	b.sites[u] = site
	return site
}

// called returns the innermost frame that is in the program, and not in a library. If that is not the
// resource's call, the frames around it are no better: they are such lines as main() or pulumi.Run(.
func (b *builder) called(o *object, name string) program.Site {
	frames := []string{o.SourcePosition}
	for _, frame := range o.StackTrace {
		frames = append(frames, frame.SourcePosition)
	}
	var inner program.Site
	for _, frame := range frames {
		// A library adds to the name that it is given. But if nothing stands between, "db" is not "db-replica".
		fits := func(spelled string) bool {
			return spelled == name || strings.Contains(name, spelled) && (frame != o.SourcePosition || !b.made[spelled])
		}
		path, line, column := parsePosition(frame)
		site, further := b.program.Call(filepath.Join(b.program.Dir, path), line, column, fits)
		if site.Header.File != nil {
			inner = site
		}
		if !further {
			break
		}
	}
	return inner
}

// parsePosition reads project:///PATH#LINE,COLUMN, in which the column is optional.
func parsePosition(text string) (path string, line, column int) {
	parsed, err := url.Parse(text)
	if err != nil || parsed.Scheme != "project" {
		return "", 0, 0
	}
	lineText, columnText, _ := strings.Cut(parsed.Fragment, ",")
	line, _ = strconv.Atoi(lineText) // zero is no line
	column, _ = strconv.Atoi(columnText)
	return filepath.FromSlash(strings.ReplaceAll(parsed.Path, `\`, "/")), line, column
}

// sitesAround returns those of the components around a resource, the nearest first.
func (b *builder) sitesAround(u urn) []program.Site {
	var all []program.Site
	for range strings.Count(u.split().types, "$") {
		o := cmp.Or(b.objects[u], b.gone[u])
		if o == nil {
			break
		}
		if u = o.Parent; b.objects[u] != nil && b.objects[u].Custom {
			continue // it does not make its children
		}
		if site := b.siteOf(u); site.Header.File != nil {
			all = append(all, site)
		}
	}
	return all
}

// sourceMap gives each site a declaration of all that it makes. What has no site is left to the
// map's anchor, on the project file.
func (b *builder) sourceMap(in *program.Program, outcomes []outcome, changes []*plan.Change) *program.Map {
	byHeader := map[source.Range]*program.Declaration{}
	var all []*program.Declaration
	declarationAt := func(site program.Site) *program.Declaration {
		if byHeader[site.Header] == nil {
			d := &program.Declaration{
				Declaration: source.Declaration{Modules: []addr.Module{addr.Root}, Header: site.Header, Whole: site.Whole},
			}
			byHeader[site.Header], all = d, append(all, d)
		}
		return byHeader[site.Header]
	}
	seen := map[urn]bool{}
	for i, f := range outcomes {
		if seen[f.URN] { // an object left over is in the same block
			continue
		}
		seen[f.URN] = true
		site, around, block := b.siteOf(f.URN), b.sitesAround(f.URN), changes[i].Addr.Block()
		own := site.Header.File != nil
		if f.leaves() {
			site = program.Site{}
		} else if !own && around != nil {
			site = around[0]
		}
		if site.Header.File != nil {
			d := declarationAt(site)
			d.Name = cmp.Or(d.Name, block.String())
			d.Blocks = append(d.Blocks, block)
			if own && site.Parts != nil && d.Outline == nil {
				d.Blocks = slices.Insert(d.Blocks[:len(d.Blocks)-1], 0, block)
				d.Outline = func() []source.Part { return site.Parts }
			}
		}
		// A component's arguments decide what is in it, so its call must not look unchanged.
		counted := map[source.Range]bool{site.Header: true}
		for _, outer := range around {
			if outer.IsCall() && !counted[outer.Header] {
				d := declarationAt(outer)
				d.Within, counted[outer.Header] = append(d.Within, block), true
			}
		}
	}
	declarations := in.Outputs()
	if b.program == nil {
		declarations = nil
	}
	for _, d := range all {
		declarations = append(declarations, *d)
	}
	return program.NewMap(in, declarations)
}
