package lsp

import (
	"context"
	"reflect"
	"slices"
	"time"

	"planls/internal/project"
	"planls/internal/query"
)

// methodStatus is a notification of planls's own, for a client that asks for it. It lists every root.
const methodStatus = "planls/status"

// busyAfter is how long a plan may take before the status mentions it. Most take far less, and a
// status bar should not flicker with each key.
const busyAfter = 400 * time.Millisecond

// A rootStatus is what a status bar shows of a root. Its texts are printable.
type rootStatus struct {
	URI  string `json:"uri"`
	Name string `json:"name"`
	// Documents are the URIs of the open files that this root shows.
	Documents []string `json:"documents"`
	// Revision changes with each new result, so that a client knows when to ask again.
	Revision int `json:"revision"`
	// Brief is the whole status in a few characters, and Summary the plan or what prevents one.
	Brief   string `json:"brief"`
	Summary string `json:"summary"`
	// Level is as in query.Status.
	Level  string `json:"level"`
	Target string `json:"target"`
	State  string `json:"state"`
	// Base and BaseProblem are as in project.BaseInfo.
	Base        string `json:"base"`
	BaseProblem string `json:"baseProblem"`
	// Repository is the URI of query.Status.Repository, or empty.
	Repository string `json:"repository"`
	// Activity names the work under way, if any.
	Activity     string   `json:"activity"`
	Environment  string   `json:"environment"`
	Environments []string `json:"environments"`
	Saved        bool     `json:"saved"`
	// Previews says that the root is a Pulumi project, whose environments are its stacks.
	Previews bool `json:"pulumi"`
	// Units are those that its open files reach. The first is the one in view.
	Units []unitStatus `json:"units"`
}

// A unitStatus is a query.UnitStatus as a client gets it.
type unitStatus struct {
	ID         string `json:"id"`
	Name       string `json:"name"`
	Brief      string `json:"brief"`
	Summary    string `json:"summary"`
	NotPlanned string `json:"notPlanned"`
	Remedy     string `json:"remedy"`
	Downstream bool   `json:"downstream"`
}

// statuses is what the client was last told. Only the goroutine that sends it touches it.
type statuses struct {
	sent []rootStatus
	// snapshots holds, for each root in sent, those that its status was made from.
	snapshots map[string][]*project.Snapshot
	last      int
}

func (s *server) reportStatus(told *statuses) {
	ctx, cancel := context.WithTimeout(s.ctx, busyAfter) // for all roots together
	defer cancel()
	next, snapshots := []rootStatus{}, map[string][]*project.Snapshot{}
	for _, root := range s.workspace.Roots() {
		q := s.ask(ctx, root, "", busyAfter, (*project.Member).WaitForAll)
		found := q.Status(time.Now())
		status := encodeStatus(found)
		status.URI, status.Documents = s.uriOfRoot(root), []string{}
		if found.Repository != "" {
			status.Repository = s.documents.spell(found.Repository)
		}
		for _, path := range root.Files() {
			if doc := s.documents.at(path); doc != nil {
				status.Documents = append(status.Documents, doc.uri)
			}
		}
		snapshots[status.URI] = q.Snapshots()
		status.Revision = told.revisionOf(status.URI, snapshots[status.URI])
		next = append(next, status)
		if found.Ages {
			s.updates.inAMinute()
		}
	}
	if !reflect.DeepEqual(next, told.sent) {
		_ = s.conn.Notify(s.ctx, methodStatus, jsonValue(map[string]any{"roots": next})) // a failed write ends the server
	}
	told.sent, told.snapshots = next, snapshots
}

func (told *statuses) revisionOf(uri string, snapshots []*project.Snapshot) int {
	at := slices.IndexFunc(told.sent, func(sent rootStatus) bool { return sent.URI == uri })
	if at >= 0 && slices.Equal(told.snapshots[uri], snapshots) {
		return told.sent[at].Revision
	}
	told.last++
	return told.last
}

func encodeStatus(s query.Status) rootStatus {
	status := rootStatus{
		Name: s.Name, Brief: s.Brief, Summary: s.Summary, Level: s.Level, Target: s.Target, State: s.State, Activity: s.Activity,
		Environment: s.Environment, Environments: append([]string{}, s.Environments...), Saved: s.Saved, Previews: s.Previews,
		Base: s.Base.Name, BaseProblem: s.Base.Problem,
	}
	for _, u := range s.Units {
		status.Units = append(status.Units, unitStatus(u))
	}
	return status
}
