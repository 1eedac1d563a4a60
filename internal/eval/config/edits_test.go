package config

import "testing"

func TestSameText(t *testing.T) {
	for _, c := range []struct {
		a, b string
		same bool
	}{
		{`[1, 2]`, "[\n  1, # one\n  2,\n]", true},
		{`{ a = 1, b = 2 }`, "{\n  a = 1\n  b = 2\n}", true},
		{`f(a, b)`, `f( a , /* b */ b , )`, true},
		{`[a, -b]`, `[a - b]`, false},
		{`"a b"`, `"a  b"`, false},
		{`"${a},"`, `"${a}"`, false},
		{"<<EOT\na\nEOT", "<<EOT\n a\nEOT", false},
	} {
		if SameText(c.a, c.b) != c.same {
			t.Errorf("SameText(%q, %q) = %t", c.a, c.b, !c.same)
		}
	}
}
