package index

import (
	"cmp"
	"path"
	"path/filepath"
	"strings"

	"planls/internal/model/source"
	"planls/internal/unit"
	"planls/internal/vfs/git"
)

// A Label is what a unit is called. Its fields are as in plan.Unit.
type Label struct{ ID, Name, Dir string }

// names holds what the labels of an index's units are made from.
type names struct {
	// labels has an entry for each unit of the index.
	labels map[unit.ID]Label
	// tails counts the units whose ID ends in each text.
	tails map[string]int
	// origins maps each top to the folder from which IDs start. If there are several, IDs begin with its name.
	origins map[string]string
	several bool
}

func namesOf(x *Index) names {
	n := names{labels: map[unit.ID]Label{}, tails: map[string]int{}, origins: map[string]string{}}
	for _, top := range x.Tops {
		n.origins[top] = cmp.Or(git.Top(top), top)
	}
	for _, u := range x.Units {
		n.several = n.several || n.originOf(u.ID.Dir) != n.originOf(x.Units[0].ID.Dir)
	}
	for _, u := range x.Units {
		for _, tail := range n.tailsOf(u.ID) {
			n.tails[tail]++
		}
	}
	for _, u := range x.Units {
		n.labels[u.ID] = n.label(u.ID, 1)
	}
	return n
}

// Label returns what a unit is called, whether or not it is in the index. It may be called on a nil index.
func (x *Index) Label(id unit.ID) Label {
	if x == nil {
		return names{}.label(id, 0)
	}
	if label, known := x.names.labels[id]; known {
		return label
	}
	return x.names.label(id, 0)
}

// label takes the shortest tail that no other unit has. Own is how often the unit itself is among the counts.
func (n names) label(id unit.ID, own int) Label {
	tails := n.tailsOf(id)
	label := Label{Dir: n.dirOf(id.Dir)}
	label.ID = withEnvironment(label.Dir, id.Environment)
	label.Name = label.ID
	for _, tail := range tails {
		if n.tails[tail] <= own {
			label.Name = tail
			break
		}
	}
	return label
}

// tailsOf lists the names that a unit may go by, the shortest first. The top itself has no name in an ID.
func (n names) tailsOf(id unit.ID) (tails []string) {
	dir := n.dirOf(id.Dir)
	switch {
	case dir == "." && id.Environment == "":
		return []string{filepath.Base(id.Dir)}
	case dir == ".":
		return []string{id.Environment}
	}
	steps := strings.Split(dir, "/")
	for i := len(steps) - 1; i >= 0; i-- {
		tails = append(tails, withEnvironment(path.Join(steps[i:]...), id.Environment))
	}
	return tails
}

func withEnvironment(dir, environment string) string {
	if environment == "" {
		return dir
	}
	return dir + "@" + environment
}

// originOf returns the outermost origin that holds a folder.
func (n names) originOf(dir string) (found string) {
	for top, origin := range n.origins {
		if source.Within(dir, top) && (found == "" || len(origin) < len(found)) {
			found = origin
		}
	}
	if found != "" {
		return found
	}
	return cmp.Or(git.Top(dir), dir)
}

func (n names) dirOf(dir string) string {
	origin := n.originOf(dir)
	if n.several {
		origin = filepath.Dir(origin)
	}
	return source.Relative(origin, dir)
}
