package funcs

import (
	"slices"
	"strings"
	"time"

	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function"

	"planls/internal/model/dialect"
	"planls/internal/model/source"
)

// A Host is what the functions outside [Pure] need.
type Host struct {
	Dialect  dialect.Dialect
	Dir      string    // the root module's folder, absolute: relative paths resolve against it
	Home     string    // what ~ stands for
	Files    source.FS // all file access goes through this
	PlanTime time.Time
	// AskedTime, if set, is called whenever PlanTime is read.
	AskedTime func()
	// Extra holds the provider-defined functions that templates may call, by their full names.
	Extra map[string]function.Function
}

// A site is where a call stands: on a host, and perhaps inside templates.
type site struct {
	Host
	nesting
}

// hostBuiltins makes each function for a site.
func hostBuiltins() map[string]func(*site) builtin {
	all := map[string]func(*site) builtin{
		"abspath":        func(s *site) builtin { return builtin{plain: textFunc(s.absPath, "path")} },
		"file":           func(s *site) builtin { return s.fileFunc(asText) },
		"filebase64":     func(s *site) builtin { return s.fileFunc(asBase64) },
		"fileexists":     (*site).fileExists,
		"fileset":        (*site).fileSet,
		"pathexpand":     func(s *site) builtin { return builtin{plain: textFunc(s.pathExpand, "path")} },
		"plantimestamp":  (*site).planTimestamp,
		"templatefile":   (*site).templateFile,
		"templatestring": (*site).templateString,
	}
	for name, digest := range digests {
		all["file"+name] = func(s *site) builtin { return s.fileDigest(digest) }
	}
	return all
}

// A hostFunc is all of a function that does not depend on the site.
type hostFunc struct {
	name, coreName string
	signature      function.Spec
	build          func(*site) builtin
}

var hostFuncs byDialect[[]hostFunc]

func listHostFuncs(d dialect.Dialect) (table []hostFunc) {
	for name, build := range hostBuiltins() {
		if !d.AcceptsFunction(name) {
			continue
		}
		signature := build(&site{Host: Host{Dialect: d}}).signature()
		table = append(table, hostFunc{name, corePrefix + name, signature, build})
	}
	return table
}

// NeedsHost reports whether name, with or without core::, is among [Host.Functions].
func NeedsHost(name string) bool {
	name = strings.TrimPrefix(name, corePrefix)
	return slices.ContainsFunc(hostFuncs.get(dialect.Terraform, listHostFuncs), func(f hostFunc) bool { return f.name == name })
}

// Functions returns a new table of the functions that need the host, meant for a child of the
// context that holds [Pure]. It is cheap: a function is put together only when it is called.
func (h Host) Functions() map[string]function.Function {
	return (&site{Host: h}).functions()
}

func (s *site) functions() map[string]function.Function {
	table := hostFuncs.get(s.Dialect, listHostFuncs)
	functions := make(map[string]function.Function, 2*len(table))
	specs := make([]function.Spec, len(table))
	for i := range table {
		f := &table[i]
		specs[i] = f.signature
		specs[i].Impl = func(args []cty.Value, _ cty.Type) (cty.Value, error) {
			if err := s.permits(f.name); err != nil {
				return cty.NilVal, err
			}
			b := f.build(s)
			b.dialect = s.Dialect
			return b.call(args)
		}
		functions[f.name] = function.New(&specs[i])
		functions[f.coreName] = functions[f.name]
	}
	return functions
}

func (s *site) planTimestamp() builtin {
	return builtin{plain: textFunc(func([]string) (string, error) {
		if s.AskedTime != nil {
			s.AskedTime()
		}
		return s.PlanTime.UTC().Format(time.RFC3339), nil
	})}
}
