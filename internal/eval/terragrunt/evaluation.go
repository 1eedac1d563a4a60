package terragrunt

import (
	"errors"
	"fmt"
	"io/fs"

	"github.com/zclconf/go-cty/cty"

	"planls/internal/model/plan"
	"planls/internal/model/secret"
	"planls/internal/model/source"
)

// An evaluation is the work for one unit.
type evaluation struct {
	World
	parser *Parser
	// dir is the unit's folder.
	dir string
	// files is the World's, with what stacks generate on the way to the folders that were asked for.
	files  source.FS
	report *report
	// root is the unit's own frame, once it is open.
	root *frame

	// opened lists the files that were parsed, whether or not they have errors.
	opened []*file
	// frames lists all that were opened, in order. read has those of read_terragrunt_config.
	frames []*frame
	read   map[readKey]*readFile
	// stacks holds the components of each folder's stack file, and generated those that are in files.
	stacks    map[string][]*component
	generated map[string]*component
	// stackReports holds what is wrong with each of those files. It counts only for their units.
	stackReports map[string]*report
	answers      map[string]Answer
	outputs      map[string]cty.Value

	// missing holds the marks of what the expression in hand has found missing.
	missing cty.ValueMarks
	// readOutside says that a value from outside the files was read, which an error must not quote.
	readOutside bool
	stale       bool

	dependencies []Dependency
	gaps         map[plan.Gap]bool
	secrets      []string
}

func newEvaluation(p *Parser, w World, dir string) *evaluation {
	e := &evaluation{
		World: w, parser: p, dir: dir, files: w.Files, missing: cty.ValueMarks{},
		read: map[readKey]*readFile{}, stacks: map[string][]*component{}, generated: map[string]*component{},
		stackReports: map[string]*report{},
		answers:      map[string]Answer{}, outputs: map[string]cty.Value{}, gaps: map[plan.Gap]bool{},
	}
	e.report = &report{e: e}
	return e
}

// openUnit returns the frame of the unit in a folder, or nil if it has none, for a reason that is reported.
func (e *evaluation) openUnit(dir string, r *report) *frame {
	if !e.generate(dir, r) {
		return nil
	}
	f := e.open(e.unitPath(dir), unitShape, r, source.Range{})
	if dir == e.dir {
		e.root = f
	}
	return f
}

// open returns a new frame for a file, or nil. If the file cannot be read, that is reported at by.
func (e *evaluation) open(path string, s *shape, r *report, by source.Range) *frame {
	text, err := e.files.ReadFile(path)
	if refusal, refused := errors.AsType[source.Refusal](err); refused {
		r.obstruct(by, "Cannot read a file", "%s %s.", e.relative(path), refusal)
		return nil
	}
	if errors.Is(err, fs.ErrNotExist) {
		r.abandon(by, "File not found", "There is no file %s.", e.relative(path))
		return nil
	}
	if err != nil {
		r.abandon(by, "Cannot read a file", "%s.", err)
		return nil
	}
	parsed := e.parser.parse(origin(e.files, path), text, s)
	e.opened = append(e.opened, parsed)
	if len(parsed.problems) > 0 {
		// A function must not fail for what stands in, so these go to the unit and not to r.
		e.report.problems, e.stale = append(e.report.problems, parsed.problems...), true
	}
	if parsed.root == nil {
		r.undecided, r.unparsed = true, true
		return nil
	}
	f := newFrame(e, parsed, path, r)
	e.frames = append(e.frames, f)
	return f
}

func (e *evaluation) exists(path string) bool {
	_, err := e.files.Stat(path)
	return err == nil
}

func (e *evaluation) isFolder(path string) bool {
	kind, err := e.files.Stat(path)
	return err == nil && kind == source.Folder
}

// absent reports whether it is known that nothing is at a path.
func (e *evaluation) absent(path string) bool {
	_, err := e.files.Stat(path)
	return errors.Is(err, fs.ErrNotExist)
}

// relative names a path for a message, as seen from the unit.
func (e *evaluation) relative(path string) string { return source.Relative(e.dir, path) }

// lack returns an unknown that stands for something missing.
func (e *evaluation) lack(ty cty.Type, gap plan.Gap) cty.Value {
	e.missing[gap] = struct{}{}
	return cty.UnknownVal(ty).Mark(gap)
}

// release returns a value without marks, for the CLI, and keeps what they said.
func (e *evaluation) release(v cty.Value) cty.Value {
	e.secrets = secret.Append(e.secrets, v)
	v, all := v.UnmarkDeep()
	for _, gap := range gapsIn(all) {
		e.gaps[gap] = true
	}
	return v
}

// A report gathers what is wrong with a file and those that it includes.
type report struct {
	e                   *evaluation
	problems, obstacles []source.Problem
	// undecided says that it is not known what the CLI would be run on.
	undecided bool
	// unparsed says that this is for a syntax error, which the unit's report has.
	unparsed bool
}

func (r *report) failed() bool {
	return source.HasErrors(r.problems)
}

func (r *report) fail(at source.Range, summary, detail string, args ...any) {
	r.problems = append(r.problems, source.Problem{Summary: summary, Detail: fmt.Sprintf(detail, args...), Range: at})
}

func (r *report) note(at source.Range, summary, detail string, args ...any) {
	r.problems = append(r.problems, source.Problem{
		Severity: source.Note, Summary: summary, Detail: fmt.Sprintf(detail, args...), Range: at,
	})
}

// abandon reports an error after which nothing can be planned.
func (r *report) abandon(at source.Range, summary, detail string, args ...any) {
	r.fail(at, summary, detail, args...)
	r.undecided = true
}

// obstruct reports what keeps planls, and perhaps not Terragrunt, from planning.
func (r *report) obstruct(at source.Range, summary, detail string, args ...any) {
	r.obstacles = append(r.obstacles, source.Problem{Summary: summary, Detail: fmt.Sprintf(detail, args...), Range: at})
	r.undecided = true
}

// include takes over what another report holds.
func (r *report) include(other *report) {
	r.problems, r.obstacles = append(r.problems, other.problems...), append(r.obstacles, other.obstacles...)
	r.undecided = r.undecided || other.undecided
}

// need returns a setting without which nothing can be planned. It is null if it is not set.
func (r *report) need(v *value, name string) (known cty.Value, ok bool) {
	switch {
	case v == nil:
		return cty.NullVal(anyType), true
	case v.failed:
		r.undecided = true
		return cty.NullVal(anyType), false
	case !v.IsWhollyKnown():
		r.obstruct(v.at, "Cannot work out "+name, "%s", whyUnknown(v.Value))
		return cty.NullVal(anyType), false
	}
	return r.e.release(v.Value), true
}

func (r *report) text(v *value, name string) (string, bool) {
	known, ok := r.need(v, name)
	if known.IsNull() {
		return "", ok
	}
	return known.AsString(), ok
}

func (r *report) flag(v *value, name string) bool {
	known, _ := r.need(v, name)
	return known.RawEquals(cty.True)
}

func (r *report) texts(v *value, name string) []string {
	known, _ := r.need(v, name)
	return textsOf(known)
}

// textsOf returns the strings in a known, unmarked list, which may be null.
func textsOf(list cty.Value) (texts []string) {
	if list.IsNull() {
		return nil
	}
	for _, element := range list.Elements() {
		if !element.IsNull() {
			texts = append(texts, element.AsString())
		}
	}
	return texts
}
