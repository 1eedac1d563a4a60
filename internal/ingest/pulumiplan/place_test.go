package pulumiplan

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"planls/internal/ingest/pulumiplan/program"
	"planls/internal/model/addr"
	"planls/internal/model/plan"
	"planls/internal/model/source"
	"planls/internal/testing/lab"
	"planls/internal/vfs"
	"planls/internal/view/hint"
)

// hintsIn returns "LINE TEXT: LABEL" for each hint of a file.
func hintsIn(p *plan.Plan, name string) string {
	file := p.Source.File(filepath.Join(p.Dir, name))
	if file == nil {
		return ""
	}
	var out strings.Builder
	for _, h := range new(hint.Cache).View(p).Hints(file.Path, 0, len(file.Text)) {
		line, _ := h.At.Position()
		fmt.Fprintf(&out, "%d %s: %s\n", line, file.Text[h.At.Start:h.At.End], h.Label())
	}
	return out.String()
}

func expectHints(t *testing.T, p *plan.Plan, name string, want ...string) {
	t.Helper()
	if difference := cmp.Diff(strings.Join(append(want, ""), "\n"), hintsIn(p, name)); difference != "" {
		t.Errorf("%s:\n%s", name, difference)
	}
}

// createdAt returns a step whose stack trace has the given frames.
func createdAt(name string, frames ...string) string {
	for i, frame := range frames {
		frames[i] = `{"sourcePosition": "project:///` + frame + `"}`
	}
	return "create " + name + ` "newState": {"custom": true, "stackTrace": [{}, ` + strings.Join(frames, ",") + `]}`
}

func TestCallsArePlacedInEachLanguage(t *testing.T) {
	in := writtenProgram(t, map[string]string{
		"Pulumi.yaml":                 "name: demo\nruntime: nodejs\n",
		"src/my app.ts":               "const x = [/* 😀😀 */ new Thing<A>(\"one\"), new lab.Thing(`t${w}o`)];\r\nnew Thing('moved', f(x));\r\n// nothing\r\n",
		"node_modules/lab/index.js":   "new Thing(name);\n",
		"env/pyvenv.cfg":              "",
		"env/lab.py":                  "Thing(name)\n",
		"__main__.py":                 "import lab\nthings.append(\n    lab.Thing(\n        'three'))\nall.append(lab.Thing(\"four\", zone=zone()))\n",
		"main.go":                     "package main\n\n\t_, err := lab.NewThing(ctx, \"five\", nil)\n",
		"vendor/example.com/lab/l.go": "ctx.RegisterResource(t, name)\n",
	})
	p := parse(t, digest(`"create": 8`,
		createdAt("one", "src/my%20app.ts#1,23"), createdAt("two", "node_modules/lab/index.js#1,1", "src/my%20app.ts#1,44"),
		createdAt("three", "env/lab.py#1", "__main__.py#3"), createdAt("four", "__main__.py#5"),
		createdAt("five", "vendor/example.com/lab/l.go#1", "../go/pkg/mod/lab.go#9", "main.go#3"),
		createdAt("other", "src/my%20app.ts#2,1"), createdAt("lost",
			"src/my%20app.ts#3,1", "main.go#99", "main.go#-1"), createdAt("out", "../../etc/x.js#1"),
	)).Plan(in)
	expectHints(t, p, "src/my app.ts", "1 new Thing<A>: + create", "1 new lab.Thing: + create")
	expectHints(t, p, "__main__.py", "3 lab.Thing: + create", "5 lab.Thing: + create")
	expectHints(t, p, "main.go", "3 lab.NewThing: + create")
	expectHints(t, p, "Pulumi.yaml", "1 name: demo: + create 3 · lost, other, out")
}

// The export has the positions that the Node.js SDK records, which the event log of that program lacks.
func TestPositionsOfTheNodeSampleArePlaced(t *testing.T) {
	var export struct{ Deployment struct{ Resources []*object } }
	lab.Check(t, json.Unmarshal([]byte(read(t, "output/node-export.json")), &export))
	p := &Preview{}
	for _, o := range export.Deployment.Resources {
		p.steps = append(p.steps, step{Op: opCreate, URN: o.URN, New: o})
	}
	in := writtenProgram(t, map[string]string{"Pulumi.yaml": "name: inline\n", "index.js": read(t, "node-program.js")})
	expectHints(t, p.Plan(in), "index.js",
		"14 new Thing: + create 2", "19 new Thing: + create", "20 new Thing: + create", "21 new Pair: + create 3")
	expectHints(t, parse(t, read(t, "output/node-change.events.jsonl")).Plan(in), "Pulumi.yaml",
		"1 name: inline: +/- replace 1 · ~ update 1 · db, web")
}

func TestYAMLIsMatchedByTypeNameAndParent(t *testing.T) {
	in := writtenProgram(t, map[string]string{"Pulumi.yaml": "name: demo\nruntime:\n  name: yaml\nmain: app\n", "app/Main.yaml": "\uFEFF" +
		`resources:
  "pét": { type: "random:RandomPet" }
  site: { type: "web:Site", properties: { size: 1 } }
  top: { type: "aws:s3:Bucket", name: b }
  under: { type: "aws:s3/bucket:Bucket", name: b, options: { parent: "${pét}" } }
  old: { type: "k8s:apps/v1beta:Set" }
`})
	p := parse(t, digest(`"create": 4, "update": 1`,
		"create random:index/randomPet:RandomPet::pét", "create aws:s3/bucket:Bucket::b", "create random:index/randomPet:RandomPet$aws:s3/bucket:Bucket::b",
		`update web:index:Site$aws:s3/bucket:Bucket::b "oldState": {"inputs": {"size": 1}}, "newState": {"inputs": {"size": 2}, "parent": "urn:pulumi:dev::demo::web:index:Site::site"}`,
		"create k8s:apps/v1:Set::old",
	)).Plan(in)
	expectHints(t, p, "app/Main.yaml", `2 "pét": + create`, "3 site: ~ update · size: 1 → 2", "4 top: + create", "5 under: + create")
	expectHints(t, p, "Pulumi.yaml", "1 name: demo: + create k8s:apps/v1:Set::old")
}

func TestAPreviewOfAnotherProjectIsNotPlaced(t *testing.T) {
	in := writtenProgram(t, map[string]string{"Pulumi.yaml": strings.Replace(read(t, "after/Pulumi.yaml"), "demo", "other", 1)})
	p := parse(t, read(t, "output/2-change.preview.json")).Plan(in)
	if got := hintsIn(p, "Pulumi.yaml"); strings.Count(got, "\n") != 1 || p.Problems[0].Summary != "The preview is of another project" {
		t.Errorf("%s%v", got, p.Problems)
	}
}

func TestMarksFollowEditsAndTurnStale(t *testing.T) {
	in, text := sampleProgram(t, "javascript"), read(t, "javascript/index.js")
	doc := parse(t, read(t, "javascript/preview.json"))
	over := func(name, text string) *plan.Plan { return withEdit(in, doc, name, text) }
	edited := over("index.js", "// two\n// lines\n"+
		strings.NewReplacer(`zone: "b"`, `zone: "c"`, "  zone: \"a\",\n", "", `new lab.Site("docs"`, `void ("docs"`).Replace(text))
	expectHints(t, edited, "index.js",
		`6 new lab.Thing: +/- replace · forced by zone: "a" → "b" (stale)`,
		"8 new lab.Thing: ~ update · password: sensitive value changes · 1 more (stale)",
		"14 new lab.Thing: + create 1 of 3 (stale)")
	if got := everyView(t, edited); !strings.Contains(got, "Stale: edited since the preview: index.js.") || !strings.Contains(hintsIn(edited, "Pulumi.yaml"), "docs-files") {
		t.Error(got)
	}
	if p := over("Pulumi.yaml", "name: shop\n"); !p.Stale || !strings.Contains(hintsIn(p, "index.js"), "(stale)") {
		t.Error("an edit to another file leaves the marks fresh")
	}
	if p := over("index.js", strings.ReplaceAll(text, "\n", "\r\n")); p.Stale || hintsIn(p, "index.js") != hintsIn(over("index.js", text), "index.js") {
		t.Errorf("other line endings count as an edit:\n%s", hintsIn(p, "index.js"))
	}
}

func TestSecretsThatAreSpelledOutAreMaskedEverywhere(t *testing.T) {
	shownSecret := `{"` + signatureKey + `": "` + secretSignature + `", "plaintext": "{\"k\": \"canary-shown\"}"}`
	copies := `"copy": "canary-plain canary-marked canary-variable canary-config canary-shown canary-output canary-call canary-argument canary\tescaped"`
	inputs := `"password": "[secret]", "deep": {"list": [1, "[secret]"]}, "pem": "[secret]", "escaped": "[secret]", "via": "[secret]", "apiKey": "[secret]", ` +
		`"url": "[secret]", "member": "[secret]", "chained": "[secret]", ` +
		`"shown": ` + shownSecret + `, "token": "canary-output", ` + copies
	doc := digest(`"create": 3`,
		`create web "newState": {"additionalSecretOutputs": ["token"], "inputs": {`+inputs+`}}`,
		`create py "newState": {"sourcePosition": "project:///a.py#2", "inputs": {"apiKey": "[secret]", "url": "[secret]"}}`,
		`create named-canary-plain`)
	doc = strings.Replace(doc, `"changeSummary"`, `"diagnostics": [{"severity": "error", "message": "bad canary-plain"}, {"severity": "info", "message": "canary-printed"},
		{"severity": "info#err", "message": "Error: typo"}, {"severity": "info#err", "message": "   8:  pasword: canary-quoted"}], "changeSummary"`, 1)
	in := writtenProgram(t, map[string]string{"a.py": "s = pulumi.Output.secret('canary-call')\nThing('py', api_key=\"canary-argument\", url=f'u:canary-template@{host}')\n", "Pulumi.yaml": `name: demo
runtime: yaml
config:
  key: { secret: true, default: canary-config }
  short: canary-short
  long: { value: canary-long }
variables:
  marked: { "fn::secret": canary-marked }
  plain: canary-variable
  chain: ["${short}", "${long}", "${chain}"]
  login: { user: admin, word: canary-member }
resources:
  web:
    type: lab:Thing
    properties:
      password: canary-plain
      deep: { list: [1, 'canary''s'] }
      escaped: "canary\tescaped"
      via: ${plain}
      url: u:canary-template@${db.host}
      member: ${login.word}
      chained: ${chain}
      pem: >
        canary-1
        canary-2
`})
	got := everyView(t, parse(t, doc).Plan(in))
	if strings.Contains(got, "canary") || !strings.Contains(got, "password: (sensitive value)") || !strings.Contains(got, "# a.py") ||
		!strings.Contains(got, "via: ${plain}") || !strings.Contains(got, "user: admin") {
		t.Error(got)
	}
}

// withEdit returns a preview over its program, with one file's text changed.
func withEdit(in *program.Program, doc *Preview, name, text string) *plan.Plan {
	return doc.Place(in).Over(vfs.NewOverlay(disk(), map[string]string{vfs.Real(filepath.Join(in.Dir, name)): text}))
}

func TestAnEditMovesNoMarkToAnotherResource(t *testing.T) {
	call := func(name string) string { return "lab.Thing(\n    \"" + name + "\",\n)\n" }
	in := writtenProgram(t, map[string]string{"Pulumi.yaml": "name: demo\n", "a.py": call("db") + call("web")})
	doc := parse(t, digest(`"create": 1`, createdAt("db", "a.py#1")))
	expectHints(t, withEdit(in, doc, "a.py", call("web")), "a.py")
	expectHints(t, withEdit(in, doc, "a.py", call("cache")+call("db")+call("web")), "a.py", "4 lab.Thing: + create (stale)")
	expectHints(t, withEdit(in, doc, "a.py", call("cache")+call("web")), "a.py")

	const top = "name: demo\nruntime: yaml\nresources:\n"
	entry := func(name, zone string) string {
		return "  " + name + ":\n    type: lab:Thing\n\n# a remark\n    properties:\n      " + zone + "\n"
	}
	in = writtenProgram(t, map[string]string{"Pulumi.yaml": top + entry("db", "zone: b")})
	doc = parse(t, digest(`"update": 1`, `update db "oldState": {"inputs": {"zone": "a"}}, "newState": {"inputs": {"zone": "b"}}`))
	expectHints(t,
		withEdit(in, doc, "Pulumi.yaml", top+entry("db", "zone: c")), "Pulumi.yaml", "4 db: ~ update (stale)", `9 zone: "a" → "b" (stale)`)
	expectHints(t, withEdit(in, doc, "Pulumi.yaml", top+entry("db", "note: x")+entry("copy", "zone: b")), "Pulumi.yaml",
		`4 db: ~ update · zone: "a" → "b" (stale)`)
}

func TestANewSourceFileMakesAPreviewStale(t *testing.T) {
	in, doc := sampleProgram(t, "javascript"), parse(t, read(t, "javascript/preview.json"))
	for name, want := range map[string]bool{"Pulumi.dev.yaml": true, "more.go": true, "notes.md": false, ".hidden.js": false} {
		if p := withEdit(in, doc, name, "text"); p.Stale != want || want && p.Preview.Edited[0] != name {
			t.Errorf("%s: stale: %v, edited: %v", name, p.Stale, p.Preview.Edited)
		}
	}
}

func TestAConstructorThatPassesANameOnGivesWayToItsCaller(t *testing.T) {
	in := writtenProgram(t, map[string]string{
		"Pulumi.yaml": "name: demo\n",
		"a.py":        "super().__init__(name, 'a')\nWorker('mail')\nThing.__init__(self, name)\nWorker(name)\n",
		"a.ts":        "super(name, {})\nnew Worker('jobs')\n",
		"a.go":        "ctx.RegisterComponentResource(\"a:b:C\", name, c)\nNewC(ctx, \"c\")\n",
	})
	p := parse(t, digest(`"create": 5`, createdAt("mail", "a.py#1", "a.py#2"), createdAt("post", "a.py#3", "a.py#4"),
		createdAt("jobs", "a.ts#1,1", "a.ts#2,1"), createdAt("untraced", "a.ts#1,1"), createdAt("c", "a.go#1", "a.go#2"))).Plan(in)
	expectHints(t, p, "a.py", "2 Worker: + create", "4 Worker: + create")
	expectHints(t, p, "a.ts", "1 super: + create", "2 new Worker: + create")
	expectHints(t, p, "a.go", "2 NewC: + create")
}

func TestAComponentsCallCountsWhatIsInIt(t *testing.T) {
	in, doc := sampleProgram(t, "typescript"), parse(t, read(t, "typescript/preview.json"))
	const hint = `new Service: +/- replace 1 of 2 · forced by zone: "a" → "b" · 1 more`
	p := doc.Plan(in)
	if got := hintsIn(p, "index.ts"); !strings.HasPrefix(got, "8 "+hint+"\n") {
		t.Error(got)
	}
	if got := hintsIn(withEdit(in, doc, "index.ts", "\n"+read(t, "typescript/index.ts")), "index.ts"); !strings.HasPrefix(got, "9 "+hint+" (stale)\n") {
		t.Error(got)
	}
	if at := p.Source.Anchor(addr.Root, "lab:index:Thing::api-disk"); filepath.Base(at.File.Path) != "service.ts" {
		t.Errorf("its own place is in %s", at.File.Path)
	}
}

func TestAComponentsCallCountsWhatItNoLongerMakes(t *testing.T) {
	in := writtenProgram(t, map[string]string{"Pulumi.yaml": "name: demo\n", "a.py": "Site('shop', disks=0)\n"})
	under := func(parent string) string { return `"oldState": {"parent": "urn:pulumi:dev::demo::` + parent + `"}` }
	p := parse(t, digest(`"delete": 2`, `same a:b:Site::shop "newState": {"sourcePosition": "project:///a.py#1"}`,
		"delete a:b:Site$a:b:Pool$a:b:Disk::disk "+
			under("a:b:Site$a:b:Pool::pool"), "delete a:b:Site$a:b:Pool::pool "+under("a:b:Site::shop"))).Plan(in)
	expectHints(t, p, "a.py", "1 Site: - destroy 2 of 3")
	expectHints(t, p, "Pulumi.yaml", "1 name: demo: - destroy 2 · disk, pool")
	if got := shown(t, p); !strings.Contains(got, "Site('shop', disks=0)  - destroy 2 of 3") {
		t.Errorf("the annotated source lacks the call:\n%s", got)
	}
}

func TestAParentThatIsNoComponentIsPassedOver(t *testing.T) {
	in := writtenProgram(t, map[string]string{"Pulumi.yaml": "name: demo\n", "a.py": "Site('shop')\nBucket(name)\n"})
	p := parse(t, digest(`"create": 1`, `same a:b:Site::shop "newState": {"sourcePosition": "project:///a.py#1"}`,
		`same a:b:Site$a:b:Bucket::b "newState": {"custom": true, "sourcePosition": "project:///a.py#2", "parent": "urn:pulumi:dev::demo::a:b:Site::shop"}`,
		`create a:b:Site$a:b:Bucket$a:b:Rule::r "newState": {"parent": "urn:pulumi:dev::demo::a:b:Site$a:b:Bucket::b"}`)).Plan(in)
	expectHints(t, p, "a.py", "1 Site: + create 1 of 3")
}

func TestAnEditInALanguageWithoutPositionsMakesAPreviewStale(t *testing.T) {
	in := writtenProgram(t, map[string]string{
		"Pulumi.yaml": "name: demo\n", "Program.cs": "a", "obj/project.assets.json": "", "obj/Debug/Info.cs": "a",
	})
	doc := parse(t, digest(`"create": 1`, "create x"))
	for name, want := range map[string]bool{"Program.cs": true, "obj/Debug/Info.cs": false} { // each build writes the second
		if got := withEdit(in, doc, name, "b").Stale; got != want {
			t.Errorf("%s: stale: %v", name, got)
		}
	}
}

func TestAPositionInOtherSourceIsNotTakenForANeighbour(t *testing.T) {
	in := writtenProgram(t, map[string]string{"Pulumi.yaml": "name: demo\n", "a.py": "Thing('db')\nThing(resource_name='web')\nmain()\n"})
	at := func(name, line string) string {
		return "create " + name + ` "newState": {"sourcePosition": "project:///a.py#` + line +
			`", "stackTrace": [{"sourcePosition": "project:///a.py#3"}]}`
	}
	p := parse(t, digest(`"create": 3`, at("db", "1"), at("db-replica", "1"), at("cache", "2"))).Plan(in)
	expectHints(t, p, "a.py", "1 Thing: + create")
	expectHints(t, p, "Pulumi.yaml", "1 name: demo: + create 2 · cache, db-replica")
}

func TestEachLiteralOfASecretInCodeIsMasked(t *testing.T) {
	for name, code := range map[string]string{
		"an object.ts":     "new Thing('x', { data: { 'kept-key': 'canary-1', list: [`canary-2`] }, note: 'kept-note' })",
		"a call.ts":        "new Thing('x'); secret({ a: JSON.stringify({ b: 'canary-1' }), c: 'canary-' + 'canary-2' }); f('kept')",
		"a variable.ts":    "new Thing('x', { data })\nconst data: string = other\nexport const other =\n  'canary'\nconst metadata = 'kept'",
		"a choice.ts":      "new Thing('x', { data: stack === 'kept-a' || 'kept-b' != s ? 'canary-1' : 'canary-2' })",
		"a setting.ts":     "new Thing('x', { data: config.requireSecret('kept-a') ?? env['kept-b'] ?? 'canary' })",
		"a comment.ts":     "new Thing('x', { /* 1) it's\n */ note: 1, // :)\n data: 'canary' })",
		"a URL.ts":         "new Thing('x', { data: pulumi.concat('kept://', 'canary', host) })",
		"a circle.ts":      "new Thing('x', { data: a })\nlet a = b\nlet b = a + 'canary'",
		"long strings.py":  "Thing('x', script=\"\"\"\n  a) it's kept\n\"\"\", data='''canary-1\ncanary-2''')",
		"joined.py":        "Thing('x', data=('canary-1'\n  'canary-2'), note='kept')",
		"arguments.py":     "Thing('x', data=lab.DataArgs(word=WORD, other=os.getenv('kept')))\nWORD = b'canary'",
		"an inner call.py": "Thing(name, data='canary', zone=config.get('x'))",
		"a map.go":         "NewThing(ctx, \"x\", &Args{Data: pulumi.StringMap{\"kept\": pulumi.String(`canary\\`), \"b\": pulumi.String(w)}})\nvar w string = \"canary-2\"\nv := \"kept-2\"",
	} {
		in := writtenProgram(t, map[string]string{"Pulumi.yaml": "name: demo\n", name: code})
		step := `create x "newState": {"sourcePosition": "project:///` + name + `#1", "inputs": {"data": "[secret]"}}`
		got := shown(t, parse(t, digest(`"create": 1`, step)).Plan(in))
		if !strings.Contains(got, "# "+name) || strings.Contains(got, "canary") ||
			strings.Count(got, "kept") != strings.Count(code, "kept") {
			t.Error(got)
		}
	}
}

// FuzzProgram holds that any text can be searched for places and secrets, and followed to any other.
func FuzzProgram(f *testing.F) {
	for _, name := range []string{"typescript/index.ts", "python/__main__.py", "go/main.go", "after/Pulumi.yaml"} {
		text := read(f, name)
		f.Add(text, text[len(text)/3:], uint8(8), uint8(0))
	}
	f.Add("Thing('web', { password, spec: secret([a == 'b', `c", "Thing(", uint8(1), uint8(1))
	dir := vfs.Real(f.TempDir())
	over := func(text string) source.FS {
		texts := map[string]string{}
		for _, name := range []string{"Pulumi.yaml", "a.ts", "a.py", "a.go"} {
			texts[filepath.Join(dir, name)] = text
		}
		return vfs.NewOverlay(disk(), texts)
	}
	f.Fuzz(func(t *testing.T, text, edited string, line, column uint8) {
		const step = `update web "oldState": {}, "newState": {"sourcePosition": "project:///%s#%d,%d", "inputs": {"password": "[secret]", "spec": "[secret]"}}`
		in := program.Read(over(text), dir)
		for _, name := range []string{"a.ts", "a.py", "a.go"} {
			p := parse(t, digest(`"update": 1`, fmt.Sprintf(step, name, line, column))).Place(in).Over(over(edited))
			if got := everyView(t, p); !strings.Contains(got, "1 to change") {
				t.Error(got)
			}
		}
	})
}

func TestASecretIsMaskedWhereAComponentIsGivenIt(t *testing.T) {
	in := writtenProgram(t, map[string]string{
		"Pulumi.yaml": "name: demo\n", "a.py": "Site('shop', task=json.dumps({'name': 'shop', 'word': 'canary'}))\n",
	})
	got := shown(t, parse(t, digest(`"create": 2`, `create a:b:Site::shop "newState": {"sourcePosition": "project:///a.py#1"}`,
		`create a:b:Site$a:b:C::shop-task "newState": {"parent": "urn:pulumi:dev::demo::a:b:Site::shop", "inputs": {"task": "[secret]"}}`)).Plan(in))
	if !strings.Contains(got, "{'name': 'shop', 'word': '(sensitive value)'}") || !strings.Contains(got, "+ create a:b:C::shop-task") {
		t.Error(got)
	}
}
