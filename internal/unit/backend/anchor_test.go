package backend_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"planls/internal/model/dialect"
	"planls/internal/testing/lab"
	"planls/internal/unit/backend"
)

func TestEncryptionReadsTheRootsFiles(t *testing.T) {
	t.Parallel()
	const method = `method "aes_gcm" "m" { keys = key_provider.pbkdf2.k }
		state { method = method.aes_gcm.m }`
	r := newRoot(t, dialect.OpenTofu, "")
	top := r.Dir
	r.write("above.txt", "from above")
	r.Dir = filepath.Join(top, "a ${root}")
	r.write("main.tf", resource+`variable "named" { default = "here.txt" }
		terraform {
			encryption {
				key_provider "pbkdf2" "k" {
					passphrase = "${file("${path.module}/../above.txt")} ${filesha1(var.named)} ${file(abspath(file("name")))} ${local.other}"
					iterations = 200000
				}
				`+method+"\n}\n}\n")
	r.write("locals.tf.json", `{"locals": {"other": "${file(\"here.txt\")}"}}`)
	r.write("here.txt", "from here")
	r.write("name", "here.txt")
	r.cli("apply", "-auto-approve")
	wantApplied(t, r.sealedRequest(), "default")

	r.Dir = filepath.Join(top, "external")
	r.write("key.sh", `echo '{"magic": "OpenTofu-External-Key-Provider", "version": 1}'
		key=MDEyMzQ1Njc4OWFiY2RlZg==
		[ "$(cat)" = null ] || both=', "decryption_key": "'$key'"'
		echo '{"keys": {"encryption_key": "'$key'"'"$both"'}, "meta": {"external_data": {}}}'`)
	r.write("main.tf", resource+`terraform {
		encryption {
			key_provider "external" "k" { command = ["sh", "key.sh"] }
			`+strings.Replace(method, "pbkdf2", "external", 1)+"\n}\n}\n")
	r.cli("apply", "-auto-approve")
	wantApplied(t, r.sealedRequest(), "default")
}

func (r root) sealedRequest() backend.Request {
	r.Helper()
	sealed, err := os.ReadFile(filepath.Join(r.Dir, "terraform.tfstate"))
	lab.Check(r, err)
	request := r.request("default", nil)
	request.Sealed = string(sealed)
	return request
}
