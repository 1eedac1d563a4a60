package cli

import (
	"context"
	"flag"
	"fmt"
	"runtime"
	"runtime/debug"

	"planls/internal/model/dialect"
)

// release is set by a release build: -ldflags "-X planls/internal/cli.release=v1.2.3".
var release string

func version() string {
	if release != "" {
		return release
	}
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" && info.Main.Version != "(devel)" {
		return info.Main.Version
	}
	return "dev"
}

var versionCommand = command{
	name:    "version",
	summary: "print the version",
	about:   "Prints the version of planls, and the releases that it plans as when it cannot tell yours.",
	define: func(_ *flag.FlagSet, p Process) action {
		return func(context.Context, []string) error {
			_, err := fmt.Fprintf(p.Stdout, "planls %s on %s_%s\nplans as %s %s and %s %s\n", version(), runtime.GOOS, runtime.GOARCH,
				dialect.Terraform, dialect.Terraform.Version(), dialect.OpenTofu, dialect.OpenTofu.Version())
			return err
		}
	},
}
