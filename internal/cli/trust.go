package cli

import (
	"context"
	"errors"
	"flag"
	"fmt"

	"planls/internal/vfs"
	"planls/internal/view/render"
	"planls/internal/workspace/trust"
)

var trustCommand = command{
	name: "trust", operands: "[DIR]", maxOperands: 1,
	summary: "let the language server run a folder's providers",
	about: `Trusts DIR, or the working folder, and all below it. The language server then runs the providers
installed there, fetches state through your CLI, and uses the command in .planls.hcl.
A repository can put any program in those places, so trust only what you would run "terraform plan" in.`,
	define: func(flags *flag.FlagSet, p Process) action {
		remove := flags.Bool("remove", false, "take the folder off the list")
		return func(_ context.Context, operands []string) error {
			if *remove {
				return distrust(p, p.path(append(operands, ".")[0]))
			}
			dir, err := p.folder(operands)
			if err != nil {
				return err
			}
			if err := trust.Add(trust.Path(p.Env), dir); err != nil {
				return err
			}
			_, err = fmt.Fprintln(p.Stdout, "Trusted", render.Printable(vfs.Real(dir)))
			return err
		}
	},
}

func distrust(p Process, dir string) error {
	path := trust.Path(p.Env)
	if err := trust.Remove(path, dir); err != nil {
		return err
	}
	list, err := trust.Read(vfs.NewDisk(vfs.Options{}), path)
	if err != nil {
		return err
	}
	if above := list.Covering(dir); above != "" {
		return errors.New(dir + " is still trusted, as part of " + above)
	}
	_, err = fmt.Fprintln(p.Stdout, "No longer trusted:", render.Printable(vfs.Real(dir)))
	return err
}
