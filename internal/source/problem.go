package source

// A Severity says how much a problem matters.
type Severity int

// The severities.
const (
	Error   Severity = iota // the real CLI would refuse to plan
	Warning                 // the real CLI would warn
	Note                    // something that planls lacks or does not preview
)

// String returns the severity as a message begins with it.
func (s Severity) String() string {
	return [...]string{"Error", "Warning", "Note"}[s]
}

// A Problem is something to tell the user. Its text may quote the user's own, unescaped.
type Problem struct {
	Severity Severity
	Summary  string
	Detail   string
	Range    Range  // zero when the problem belongs to no file
	Address  string // what was being planned, if anything
}
