package lsp

import "testing"

func TestURIsNameTheSameFileHoweverTheyAreSpelled(t *testing.T) {
	for _, c := range []struct{ spelled, onWindows, elsewhere string }{
		{"file:///c%3A/my%20infra/main.tf", `C:\my infra\main.tf`, "/c:/my infra/main.tf"}, // VS Code
		{"file:///C:/my%20infra/main.tf", `C:\my infra\main.tf`, "/c:/my infra/main.tf"},   // Neovim
		{"file://localhost/d:/a/../../%C3%A9%23%25.tf", `D:\é#%.tf`, "/é#%.tf"},
		{"file:///c:", `C:\`, "/c:"},
		{"file://server/share/a/main.tf", `\\server\share\a\main.tf`, ""},
		{"file://SERVER/share/../main.tf", `\\server\share\main.tf`, ""},
		{"file:////server/share/main.tf", `\\server\share\main.tf`, "/server/share/main.tf"},
		{"file://wsl%24/Ubuntu/home/main.tf", `\\wsl$\Ubuntu\home\main.tf`, ""},
		{"file://localhost/c$/main.tf", `\\localhost\c$\main.tf`, "/c$/main.tf"},
		{"file://server", "", ""},
		{"file:///home/me/./a//main.tf", "", "/home/me/a/main.tf"},
		{"file:/home/main.tf", "", "/home/main.tf"},
		{"git:/c%3A/infra/main.tf?ref", "", ""},
		{"untitled:Untitled-1", "", ""},
		{`C:\infra\main.tf`, "", ""},
		{"", "", ""},
	} {
		for p, want := range map[platform]string{{windows: true}: c.onWindows, {}: c.elsewhere} {
			got, ok := p.pathOf(c.spelled)
			if got != want || ok != (want != "") {
				t.Errorf("%+v: %s names %q, %t; want %q", p, c.spelled, got, ok, want)
			}
			if back, _ := p.pathOf(p.uriOf(got, nil)); ok && back != got {
				t.Errorf("%+v: %q comes back as %q", p, got, back)
			}
		}
	}
}

func TestAFileIsSpelledAsItsFolderWas(t *testing.T) {
	folders := map[string]string{`C:\infra`: "file:///C:/infra", `D:\`: "file:///d%3A", `\\server\share\`: "file://Server/share"}
	for path, want := range map[string]string{
		`C:\infra\a b\main.tf`:   "file:///C:/infra/a%20b/main.tf",
		`C:\infrared\main.tf`:    "file:///c%3A/infrared/main.tf",
		`D:\main.tf`:             "file:///d%3A/main.tf",
		`\\server\share\main.tf`: "file://Server/share/main.tf",
		`\\other\share\main.tf`:  "file://other/share/main.tf",
	} {
		if got := (platform{windows: true}).uriOf(path, folders); got != want {
			t.Errorf("%s is spelled %s, want %s", path, got, want)
		}
	}
}
