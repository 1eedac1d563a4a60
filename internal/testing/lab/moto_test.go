package lab_test

import (
	"testing"

	"planls/internal/model/dialect"
	"planls/internal/testing/lab"
)

func TestTheAWSProviderAppliesAgainstMoto(t *testing.T) {
	t.Parallel()
	dir := lab.Folder(t, dialect.Terraform, map[string]string{"main.tf": `
provider "aws" {
  region            = "eu-west-1"
  s3_use_path_style = true
  max_retries       = 1
}
resource "aws_s3_bucket" "tagged" {
  bucket = "assets"
  tags   = { team = "shop" }
}
output "team" { value = aws_s3_bucket.tagged.tags_all.team }
`})
	shell := lab.Shell{Dialect: dialect.Terraform, Dir: dir, Env: lab.Moto(t)}
	_, err := shell.Run(t.Context(), "apply", "-auto-approve", "-no-color")
	lab.Check(t, err)
	if got := lab.Run(t, dialect.Terraform, dir, "output", "-raw", "team"); got != "shop" {
		t.Errorf("got %q, want the tag that was applied", got)
	}
}
