package pool_test

import (
	"fmt"
	"testing"

	"github.com/zclconf/go-cty/cty"
)

// BenchmarkAWSFirstPlan is the wait for a first answer, with the schema in the disk cache.
func BenchmarkAWSFirstPlan(b *testing.B) {
	opts := folder(b, aws)
	unconfigured(b, open(b, opts), aws)
	for b.Loop() {
		p := open(b, opts)
		connect(b, p, aws, `region = "eu-west-1"`).plan("aws_vpc", cty.NilVal, vpc)
		p.Close()
	}
}

// BenchmarkAWSPlan is one plan that the warm provider has not seen.
func BenchmarkAWSPlan(b *testing.B) {
	c := connect(b, open(b, folder(b, aws)), aws, `region = "eu-west-1"`)
	for i := 0; b.Loop(); i++ {
		c.plan("aws_vpc", cty.NilVal, fmt.Sprintf("%s; tags = { n = %d }", vpc, i))
	}
}
