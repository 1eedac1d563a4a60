package main

import (
	"fmt"

	"example.com/lab"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
)

type Service struct{ pulumi.ResourceState }

func NewService(ctx *pulumi.Context, name string, zone string) error {
	s := &Service{}
	if err := ctx.RegisterComponentResource("mill:index:Service", name, s); err != nil {
		return err
	}
	_, err := lab.NewThing(ctx, name+"-disk", pulumi.Map{"zone": pulumi.String(zone)}, pulumi.Parent(s))
	return err
}

func main() {
	pulumi.Run(func(ctx *pulumi.Context) error {
		if _, err := lab.NewThing(ctx, "web", pulumi.Map{
			"zone": pulumi.String("a"),
			"spec": pulumi.ToSecret(pulumi.StringMap{
				"token": pulumi.String("not-a-real-token"),
			}),
		}); err != nil {
			return err
		}
		for i := range 2 {
			_, err := lab.NewThing(
				ctx,
				fmt.Sprint("shard-", i),
				pulumi.Map{"zone": pulumi.String("a")},
			)
			if err != nil {
				return err
			}
		}
		return NewService(ctx, "api", "a")
	})
}
