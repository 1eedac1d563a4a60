package planjson

// Certainty is planls's own part of the document. It lists only what is not simply planned.
type Certainty struct {
	// Certain is true when none of the other fields gives a reason for doubt.
	Certain           bool         `json:"certain"`
	Stale             bool         `json:"stale"`
	StoredDataSources int          `json:"stored_data_sources"`
	Gaps              []Gap        `json:"gaps,omitempty"`
	Caveats           []string     `json:"caveats,omitempty"`
	Changes           []Doubt      `json:"changes,omitempty"`
	Deferred          []Deferral   `json:"deferred,omitempty"`
	Stack             *Stack       `json:"stack,omitempty"`
	Diagnostics       []Diagnostic `json:"diagnostics,omitempty"`
}

// A Diagnostic is an error, a warning or a note, with the fields of `terraform validate -json`. It has no
// snippet, since the source may hold a secret.
type Diagnostic struct {
	Severity string `json:"severity"`
	Summary  string `json:"summary"`
	Detail   string `json:"detail"`
	Address  string `json:"address,omitempty"`
	Range    *Range `json:"range,omitempty"`
}

// A Range is a stretch of a file.
type Range struct {
	Filename string   `json:"filename"`
	Start    Position `json:"start"`
	End      Position `json:"end"`
}

// A Position counts lines and characters from one, and bytes from zero.
type Position struct {
	Line   int `json:"line"`
	Column int `json:"column"`
	Byte   int `json:"byte"`
}

// A Gap is something that planls was missing.
type Gap struct {
	Subject string `json:"subject"`
	Reason  string `json:"reason"`
	Remedy  string `json:"remedy,omitempty"`
}

// A Doubt says how far one change can be relied on.
type Doubt struct {
	Address    string `json:"address"`
	Deposed    string `json:"deposed,omitempty"`
	Certainty  string `json:"certainty"`
	Maybe      bool   `json:"maybe,omitempty"`
	MayReplace bool   `json:"may_replace,omitempty"`
	// Incomplete says that Address is a block, which may have other instances than those listed.
	Incomplete   bool     `json:"incomplete,omitempty"`
	Gaps         []string `json:"gaps,omitempty"`
	AssumedPaths [][]any  `json:"assumed_paths,omitempty"`
	// After lists the units that must be applied before the change is as shown.
	After []string `json:"after,omitempty"`
	// Pending says that the plan of the base has the same change.
	Pending bool `json:"pending,omitempty"`
}

// A Deferral is something that the plan leaves out, with the reason.
type Deferral struct {
	Address string `json:"address"`
	Reason  string `json:"reason"`
}

// Stack is what only a stack's plan has.
type Stack struct {
	Deployment string      `json:"deployment,omitempty"`
	Components []Component `json:"components"`
	Migration  bool        `json:"migration,omitempty"`
	Unclaimed  []Deferral  `json:"unclaimed,omitempty"`
}

// A Component is one instance of a stack's component.
type Component struct {
	Address  string   `json:"address"`
	Actions  []string `json:"actions"`
	Complete bool     `json:"complete"`
	Deferred string   `json:"deferred,omitempty"`
}
