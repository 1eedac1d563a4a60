package funcs

import (
	"crypto/md5"
	"crypto/rsa"
	"crypto/sha1"
	"crypto/sha256"
	"crypto/sha512"
	"encoding/base64"
	"encoding/hex"
	"fmt"
	"hash"

	"github.com/google/uuid"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function"
	"golang.org/x/crypto/ssh"
)

// digests are the hash functions. Each has a twin for files, named with "file" in front.
var digests = map[string]func(data string) string{
	"md5":          digest(md5.New, hex.EncodeToString),
	"sha1":         digest(sha1.New, hex.EncodeToString),
	"sha256":       digest(sha256.New, hex.EncodeToString),
	"sha512":       digest(sha512.New, hex.EncodeToString),
	"base64sha256": digest(sha256.New, base64.StdEncoding.EncodeToString),
	"base64sha512": digest(sha512.New, base64.StdEncoding.EncodeToString),
}

func digest(algorithm func() hash.Hash, encode func([]byte) string) func(string) string {
	return func(data string) string {
		h := algorithm()
		h.Write([]byte(data))
		return encode(h.Sum(nil))
	}
}

// bcrypt picks its salt during the apply, and checks its cost only then.
var bcrypt = function.New(&function.Spec{
	Params:       stringParams("str"),
	VarParam:     &function.Parameter{Name: "cost", Type: cty.Number},
	Type:         function.StaticReturnType(cty.String),
	RefineResult: notNull,
	Impl:         func(_ []cty.Value, ty cty.Type) (cty.Value, error) { return cty.UnknownVal(ty), nil },
})

var uuidNamespaces = map[string]uuid.UUID{
	"dns": uuid.NameSpaceDNS, "url": uuid.NameSpaceURL, "oid": uuid.NameSpaceOID, "x500": uuid.NameSpaceX500,
}

func uuidV5(args []string) (string, error) {
	namespace, ok := uuidNamespaces[args[0]]
	if !ok {
		var err error
		if namespace, err = uuid.Parse(args[0]); err != nil {
			return "", fmt.Errorf("the namespace must be dns, url, oid, x500 or a UUID, not %q", args[0])
		}
	}
	return uuid.NewSHA1(namespace, []byte(args[1])).String(), nil
}

func rsaDecrypt(args []string) (string, error) {
	ciphertext, err := fromBase64(args[0])
	if err != nil {
		return "", function.NewArgError(0, err)
	}
	parsed, err := ssh.ParseRawPrivateKey([]byte(args[1]))
	if err != nil {
		return "", function.NewArgErrorf(1, "the private key cannot be read: %s", err)
	}
	key, ok := parsed.(*rsa.PrivateKey)
	if !ok {
		return "", function.NewArgErrorf(1, "the private key is not an RSA key")
	}
	text, err := rsa.DecryptPKCS1v15(nil, key, ciphertext) //nolint:staticcheck // The language prescribes this padding.
	if err != nil {
		return "", fmt.Errorf("the key does not decrypt this: %w", err)
	}
	return string(text), nil
}
