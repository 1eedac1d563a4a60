// Command screenshot makes the README's picture: VS Code with the extension, after an unsaved edit
// to the configuration of a recorded AWS case. The plan in it is the real provider's.
//
//	go run ./tools/screenshot
package main

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"strings"

	"golang.org/x/tools/txtar"

	"planls/internal/model/dialect"
	"planls/internal/testing/editors"
	"planls/internal/testing/lab"
)

func main() {
	if err := run(); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func run() error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	checkout, err := lab.Checkout()
	if err != nil {
		return err
	}
	scratch, err := os.MkdirTemp("", "planls-screenshot")
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)
	root := filepath.Join(scratch, "shop")
	if err := writeApplied(root, filepath.Join(checkout, "testdata", "conformance", "aws", "vpc-cidr-cascade.txtar")); err != nil {
		return err
	}
	extension, err := editors.InstallExtension(ctx)
	if err != nil {
		return err
	}
	picture := filepath.Join(checkout, "docs", "images", "vscode.png")
	if _, err := extension.Drive(ctx, "screenshot.ts", root, picture); err != nil {
		return err
	}
	fmt.Println("Wrote", picture)
	return nil
}

// writeApplied lays a case out as it was when Terraform had applied it.
func writeApplied(root, recorded string) error {
	archive, err := txtar.ParseFile(recorded)
	if err != nil {
		return err
	}
	files := map[string]string{".planls.hcl": "environment \"prod\" {}\n"}
	for _, f := range archive.Files {
		if side, name, _ := strings.Cut(f.Name, "/"); side == "both" || side == "before" {
			files[name] = string(f.Data)
		} else if f.Name == "want/state.json" {
			files["terraform.tfstate"] = string(f.Data)
		}
	}
	if err := lab.WriteFiles(root, files); err != nil {
		return err
	}
	return lab.QuickInit(dialect.Terraform, root)
}
