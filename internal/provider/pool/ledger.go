package pool

import (
	"crypto/sha256"
	"fmt"
	"regexp"
	"time"

	"planls/internal/provider/catalog"
	"planls/internal/provider/installed"
	"planls/internal/provider/unchanged"
)

// A ledger is the part of the store of unchanged answers that is about one provider in one unit's surroundings.
//
// No answer is on disk. Each that can be recalled is a way of making one from its question, and the store
// only confirms that the provider's own came out the same.
type ledger struct {
	store *unchanged.Store
	// about covers the provider's content and all that its processes are told, other than their setup.
	about [sha256.Size]byte
}

// openLedger returns nil if none of the plugin's answers may be kept.
func (p *plugin) openLedger(b *build) *ledger {
	opts := p.pool.opts
	if !p.keepsAnswers() {
		return nil
	}
	store := p.pool.shared.storeIn(opts.CacheDir, opts.KeyDir)
	if store == nil {
		return nil
	}
	content, err := b.digest(catalog.Disk(opts.CacheDir))
	if err != nil {
		return nil
	}
	s := p.surroundings(false)
	about := fmt.Appendf(nil, "%x %q %q %q %t", content, p.pkg.Source.Short(), s.inherited, s.cliVersion, s.deferral)
	return &ledger{store, sha256.Sum256(about)}
}

// keepsAnswers is false for a provider that may open any file, and for the user's own build, which may
// be a script around other code.
func (p *plugin) keepsAnswers() bool {
	opts := p.pool.opts
	return opts.CacheDir != "" && opts.KeyDir != "" && !p.profile.NeedsFolder() && p.pkg.Version != installed.Development
}

// An entry is one question in a ledger. The zero entry has no answer and takes none.
type entry struct {
	store *unchanged.Store
	name  [sha256.Size]byte
	// request is what may hold a date.
	request []byte
}

// entry returns the place of a question. Stored is any part of the state that the answer rests on and the question
// does not hold. The ledger may be nil.
func (l *ledger) entry(q question, stored []byte) entry {
	if l == nil || q.Err != nil || q.files != "" {
		return entry{}
	}
	var setup [sha256.Size]byte
	if q.setup != nil {
		setup = q.setup.Key
	}
	hash := sha256.New()
	for _, part := range [][]byte{l.about[:], setup[:], fmt.Appendf(nil, "%d %d ", q.Method, len(stored)), stored, q.Body} {
		hash.Write(part)
	}
	return entry{l.store, [sha256.Size]byte(hash.Sum(nil)), q.Body}
}

// An answer says how to make a provider's answer from the question.
type answer byte

const (
	// accepted is an answer with no error or warning for the user.
	accepted answer = iota
	// asStored is the object in state, and asRepaired is that with empty blocks in place of absent ones.
	asStored
	asRepaired
	// These are plans that leave the object as it is. They differ in the SDK, and in whether its private data stays.
	legacySame
	legacySameBare
	modernSame
	modernSameBare
)

func (e entry) has(a answer) bool { return e.store != nil && e.store.Has(append(e.name[:], byte(a))) }

func (e entry) add(a answer) {
	if e.store != nil && !namesTimeToCome(e.request) {
		e.store.Add(append(e.name[:], byte(a)))
	}
}

// monthAndDay starts with a literal, which makes the search fast.
var monthAndDay = regexp.MustCompile(`-[01]\d-[0-3]\d`)

// namesTimeToCome reports whether a request holds a date that has not yet passed everywhere. A provider
// may compare that with its clock, whatever the attribute is called.
func namesTimeToCome(request []byte) bool {
	for _, at := range monthAndDay.FindAllIndex(request, -1) {
		day, err := time.Parse(time.DateOnly, string(request[max(0, at[0]-len("2006")):at[1]]))
		if err == nil && time.Since(day) < 48*time.Hour {
			return true
		}
	}
	return false
}
