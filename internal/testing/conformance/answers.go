package conformance

import (
	"encoding/json"
	"maps"
	"path"
	"slices"
	"strings"

	"golang.org/x/tools/txtar"
)

// What follows is for cases that have the same answers, but are laid out and run in another way.

// Header returns the text before the case's first file.
func (c *Case) Header() string { return string(c.archive.Comment) }

// Env returns the NAME=value pairs of its env lines.
func (c *Case) Env() []string { return c.env }

// Files returns the files below some folders of the archive, without that part of their names.
func (c *Case) Files(folders ...string) map[string]string {
	files := map[string]string{}
	for _, f := range c.archive.Files {
		for _, folder := range folders {
			if name, ok := strings.CutPrefix(f.Name, folder+"/"); ok {
				files[name] = string(f.Data)
			}
		}
	}
	return files
}

// Judge compares what planls prints, in a format that it is given, with the recorded plan.
func (c *Case) Judge(plan func(format string) (stdout, stderr string, exit int)) (*Difference, error) {
	return c.judge(Text, plan)
}

// UnreportedErrors lists the recorded errors whose file and line a text does not name.
func (c *Case) UnreportedErrors(stderr string) (places []string, err error) {
	recorded, _ := c.file(wantErrors)
	var want []problem
	err = decode(recorded, &want)
	for _, p := range want {
		if p.At != "" && !strings.Contains(stderr, path.Base(p.At)+":") {
			places = append(places, p.At)
		}
	}
	return places, err
}

// PlanAnswer returns the files that record a plan, given what `show` prints with -json and without.
func PlanAnswer(planJSON, printed string) (map[string]string, error) {
	found, err := changesOf(planJSON)
	return map[string]string{wantChanges: found.record(), wantText: body(printed)}, err
}

// ErrorAnswer returns the file that records a failure: the errors among the events of `plan -json`, or
// else the others, whose summaries are by place.
func ErrorAnswer(events string, others map[string]string) (map[string]string, error) {
	problems := problemsOf(events)
	if len(problems) == 0 {
		for _, at := range slices.Sorted(maps.Keys(others)) {
			problems = append(problems, problem{At: at, Summary: others[at]})
		}
	}
	text, err := json.MarshalIndent(problems, "", " ")
	return map[string]string{wantErrors: string(text) + "\n"}, err
}

// ReplaceAnswer puts some files in place of all that are under want/.
func (c *Case) ReplaceAnswer(files map[string]string) {
	c.setAnswer(nil)
	for _, name := range slices.Sorted(maps.Keys(files)) {
		c.archive.Files = append(c.archive.Files, txtar.File{Name: name, Data: []byte(files[name])})
	}
}
