// Package sum makes the fingerprints that stand for content in memo keys. A key must cover all
// that its result depends on, since content with an equal sum is never compared.
package sum

import (
	"crypto/sha256"
	"encoding/binary"
)

// A Sum is a fingerprint. Content with equal sums is taken to be equal.
type Sum [16]byte

// Input is content on its way to a Sum. Its methods append, as the built-in append does, and frame
// what they add, so that different sequences never read alike.
type Input []byte

// Text appends a string.
func (in Input) Text(s string) Input { return append(in.Int(len(s)), s...) }

// Int appends a number.
func (in Input) Int(n int) Input { return binary.AppendVarint(in, int64(n)) }

// Bool appends a flag.
func (in Input) Bool(b bool) Input {
	if b {
		return append(in, 1)
	}
	return append(in, 0)
}

// Add appends the fingerprint of other content.
func (in Input) Add(s Sum) Input { return append(in, s[:]...) }

// Sum returns the fingerprint of all that was appended.
func (in Input) Sum() Sum {
	full := sha256.Sum256(in)
	return Sum(full[:16])
}

// Of returns the fingerprint of a list of strings.
func Of(texts ...string) Sum {
	var in Input
	for _, text := range texts {
		in = in.Text(text)
	}
	return in.Sum()
}
