package stacks_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/zclconf/go-cty/cty"

	"planls/internal/model/dialect"
	"planls/internal/provider/pool"
	"planls/internal/testing/lab"
)

func (s *stack) usePool(env ...string) {
	s.pool = pool.New(pool.Options{Dir: s.options.Dir, DataDir: s.options.DataDir, Trusted: true, Stack: true, Env: env})
	s.t.Cleanup(s.pool.Close)
}

func TestAProviderMayBeInThePluginCache(t *testing.T) {
	s := newStack(t, map[string]string{
		mainFile: `required_providers {
  framework = { source = "planls/framework", version = "1.0.0" }
}
provider "framework" "this" {}
component "a" {
  source    = "./thing"
  providers = { framework = provider.framework.this }
}`,
		"thing/main.tf": `terraform {
  required_providers {
    framework = { source = "planls/framework" }
  }
}
resource "framework_thing" "this" { name = "a" }`,
	})
	lab.Check(t, lab.QuickInit(dialect.Terraform, s.options.Dir))
	cache := filepath.Join(t.TempDir(), "cache")
	lab.Check(t, os.Rename(filepath.Join(s.options.DataDir, "providers"), cache))
	s.expect("component.a.framework_thing.this: create, assumed [provider planls/framework]\ngap: provider planls/framework is not installed")
	s.usePool("TF_PLUGIN_CACHE_DIR=" + cache)
	s.expect("component.a.framework_thing.this: create, planned")
}

func TestAStacksProviderBlocksGoThroughTheOfflineProfile(t *testing.T) {
	lab.Provider(t, "hashicorp/aws")
	s := newStack(t, map[string]string{
		mainFile: `required_providers {
  aws = { source = "hashicorp/aws", version = "~> 6.0" }
}
variable "token" {
  type      = string
  ephemeral = true
}
provider "aws" "regions" {
  for_each = { known = "eu-west-1", unknown = component.seed.id }
  config {
    region = each.value
    assume_role_with_web_identity {
      role_arn           = "arn:aws:iam::123456789012:role/deploy"
      web_identity_token = var.token
    }
    default_tags { tags = { name = each.key } }
  }
}
component "topic" {
  for_each  = toset(["known", "unknown"])
  source    = "./topic"
  providers = { aws = provider.aws.regions[each.key] }
}
` + preamble + component("seed", `{ text = "a" }`),
		"topic/main.tf": `resource "aws_sns_topic" "this" { name = "a" }`,
	})
	lab.Check(t, lab.QuickInit(dialect.Terraform, s.options.Dir))
	known := s.expect(`component.seed.terraform_data.this: create, planned
component.topic["known"].aws_sns_topic.this: create, planned
component.topic["unknown"].aws_sns_topic.this: create, assumed [provider hashicorp/aws]
gap: provider hashicorp/aws may refuse a configuration that is not known until apply
gap: var.token is not set`).Changes()[1].After
	if !known.GetAttr("region").RawEquals(cty.StringVal("eu-west-1")) || known.GetAttr("tags_all").AsValueMap()["name"].AsString() != "known" {
		t.Errorf("got %#v", known)
	}
}
