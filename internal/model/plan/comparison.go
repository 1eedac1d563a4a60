package plan

import (
	"planls/internal/model/addr"
	"planls/internal/model/secret"
)

// A Comparison is what differs between two states. Each change is a Create, an Update or a Delete.
type Comparison struct {
	// Real are the objects that differ in more than noise, and Noise those that differ in nothing else.
	Real, Noise []*Change
	// Remarks are real differences that lie outside an object's attributes.
	Remarks []Remark
	// Outputs are those that differ.
	Outputs []*Output
	Secrets *secret.Set
}

// A Remark is a line about an instance, such as "tainted = false -> true".
type Remark struct {
	Addr addr.Instance
	Text string
}

// Differs reports whether anything differs in more than noise.
func (c *Comparison) Differs() bool { return len(c.Real)+len(c.Remarks)+len(c.Outputs) > 0 }
