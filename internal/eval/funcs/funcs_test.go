package funcs

import (
	"bytes"
	"compress/gzip"
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"encoding/base64"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function"
	"github.com/zclconf/go-cty/cty/function/stdlib"
	"golang.org/x/crypto/ssh"

	"planls/internal/model/dialect"
	"planls/internal/testing/lab"
)

type listedParam struct {
	Name     string
	Type     cty.Type
	Nullable bool `json:"is_nullable"`
}

func (p listedParam) String() string {
	return fmt.Sprintf("%s %#v null=%t", p.Name, p.Type, p.Nullable)
}

// listed describes a parameter as the CLIs do. They show an argument that is decoded by its function
// as being of any type, except for the template of templatestring.
func listed(p function.Parameter) listedParam {
	switch {
	case p.Type.Equals(referenceType):
		p.Type = cty.String
	case p.Type.IsCapsuleType():
		p.Type = cty.DynamicPseudoType
	}
	return listedParam{p.Name, p.Type, p.AllowNull}
}

func TestNamesAndParametersAreThoseTheCLIsList(t *testing.T) {
	for _, d := range dialects {
		var metadata struct {
			Signatures map[string]struct {
				Parameters []listedParam
				Variadic   *listedParam `json:"variadic_parameter"`
			} `json:"function_signatures"`
		}
		lab.Check(t, json.Unmarshal([]byte(lab.Run(t, d, t.TempDir(), "metadata", "functions", "-json")), &metadata))

		table := Host{Dialect: d}.Functions()
		for name := range table {
			if _, pure := Pure(d)[name]; pure || !NeedsHost(name) {
				t.Errorf("%s: %s is on the wrong side of NeedsHost", d, name)
			}
		}
		maps.Copy(table, Pure(d))
		for _, retired := range []string{"list", "map", "core::list", "core::map"} {
			delete(table, retired)
		}
		if got, want := slices.Sorted(maps.Keys(table)), slices.Sorted(maps.Keys(metadata.Signatures)); !slices.Equal(got, want) {
			t.Fatalf("%s:\ngot  %v\nwant %v", d, got, want)
		}

		builtins := pureBuiltins(d)
		for name, build := range hostBuiltins() {
			builtins[name] = build(&site{Host: Host{Dialect: d}})
		}
		for name, want := range metadata.Signatures {
			f := builtins[strings.TrimPrefix(name, corePrefix)].plain
			var params []listedParam
			for _, p := range f.Params() {
				params = append(params, listed(p))
			}
			var variadic *listedParam
			if p := f.VarParam(); p != nil {
				variadic = new(listed(*p))
			}
			if got, want := fmt.Sprint(params, variadic), fmt.Sprint(want.Parameters, want.Variadic); got != want {
				t.Errorf("%s: %s:\ngot  %s\nwant %s", d, name, got, want)
			}
		}
	}
}

func TestCorpusCallsEveryFunction(t *testing.T) {
	called := map[string]bool{}
	for _, e := range readCorpus(t) {
		name, _ := splitCall(t, e.text)
		called[name] = true
	}
	called["plantimestamp"] = true // only inside length, as its value never repeats
	for _, d := range dialects {
		for _, table := range []map[string]function.Function{Pure(d), Host{Dialect: d}.Functions()} {
			for name := range table {
				if !called[strings.TrimPrefix(name, corePrefix)] {
					t.Errorf("the corpus has no call of %s", name)
				}
			}
		}
	}
}

// The key is made anew so that the repository holds none.
func TestRSADecryptAgreesWithTheCLIs(t *testing.T) {
	key, err := rsa.GenerateKey(rand.Reader, 1024)
	lab.Check(t, err)
	data, err := rsa.EncryptPKCS1v15(rand.Reader, &key.PublicKey, []byte("hello")) //nolint:staticcheck // It is what rsadecrypt undoes.
	lab.Check(t, err)
	pkcs8, err := x509.MarshalPKCS8PrivateKey(key)
	lab.Check(t, err)
	openSSH, err := ssh.MarshalPrivateKey(key, "")
	lab.Check(t, err)

	var calls []string
	for _, block := range []*pem.Block{
		{Type: "RSA PRIVATE KEY", Bytes: x509.MarshalPKCS1PrivateKey(key)}, {Type: "PRIVATE KEY", Bytes: pkcs8}, openSSH,
		{Type: "RSA PRIVATE KEY", Bytes: pkcs8},
	} {
		for _, ciphertext := range []string{base64.StdEncoding.EncodeToString(data), "aGk="} {
			calls = append(calls, fmt.Sprintf("rsadecrypt(%q, %q)", ciphertext, pem.EncodeToMemory(block)))
		}
	}
	for _, d := range dialects {
		scope, want := newScope(t, newHost(t, d)), askCLI(t, d, calls)
		if want[0] != `"hello"` {
			t.Fatalf("%s did not decrypt: %s", d, want[0])
		}
		for i, call := range calls {
			if got := answer(t, scope, call); got != want[i] {
				t.Errorf("%s: call %d: got %s, want %s", d, i, got, want[i])
			}
		}
	}
}

func TestHostSuppliesTimeAndProviderFunctions(t *testing.T) {
	host := newHost(t, dialect.OpenTofu)
	host.Extra = map[string]function.Function{"provider::p::shout": stdlib.UpperFunc}
	scope := newScope(t, host)
	for text, want := range map[string]string{
		`plantimestamp()`: `"2030-01-02T02:04:05Z"`,
		`templatestring("$${provider::p::shout(a)}", { a = "x" })`:                                  `"X"`,
		`templatestring("$${templatestring(a, {})}", { a = "$${provider::p::shout(\"nested\")}" })`: `"NESTED"`,
	} {
		if got := answer(t, scope, text); got != want {
			t.Errorf("%s: got %s, want %s", text, got, want)
		}
	}
}

func TestSameGzipLooksAtContent(t *testing.T) {
	pack := func(text string, level int) string {
		var packed bytes.Buffer
		w, err := gzip.NewWriterLevel(&packed, level)
		lab.Check(t, err)
		_, err = w.Write([]byte(text))
		lab.Check(t, err)
		lab.Check(t, w.Close())
		return base64.StdEncoding.EncodeToString(packed.Bytes())
	}
	stored := pack("same", gzip.NoCompression)
	for _, c := range []struct {
		a, b string
		want bool
	}{
		{stored, pack("same", gzip.BestCompression), true},
		{stored, pack("other", gzip.NoCompression), false},
		{stored, stored[:len(stored)-8], false},
		{"c2FtZQ==", "c2FtZQ==", false},
	} {
		if got := SameGzip(c.a, c.b); got != c.want {
			t.Errorf("SameGzip(%q, %q) = %t", c.a, c.b, got)
		}
	}
}

func BenchmarkHostFunctions(b *testing.B) {
	for b.Loop() {
		Host{}.Functions()
	}
}
