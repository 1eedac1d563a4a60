package generate

// A kind is what an expression yields. A form is the text of an expression, with a hole such as
// <str> for each part. A prefix such as "open| " limits a form to a reach, a feature or a provider.
type kind string

// The kinds that declarations hold. Only anything can be null. Forms name further kinds.
const (
	str      kind = "str"
	num      kind = "num" // a small natural number
	boolean  kind = "bool"
	list     kind = "list"     // a list or tuple of strings
	mapping  kind = "map"      // a map or object of strings
	settings kind = "settings" // a value for settingsType
	anything kind = "any"
)

const settingsType = `object({
label = optional(string, "unnamed")
size = optional(number, 2)
tags = optional(map(string), {})
note = optional(string)
inner = optional(object({ mode = optional(string, "auto"), zones = optional(set(string), ["a"]) }), {})
})`

var scalars = []string{`<str>`, `<str>`, `<num>`, `<bool>`, `null`, `<fraction>`}

var literals = map[kind][]string{
	str: {`"a"`, `"a"`, `"b"`, `"b"`, `"c"`, `"web"`, `"Web"`, `"db"`, `"two words"`, `"10"`, `"true"`, `""`, `"é✓"`,
		`"say \"hi\""`, `"$${x}"`, `"one\ntwo"`, `"one\ntwo\nthree\n"`, `" a"`, `"{\"a\":1}"`, `"{\"a\": 2, \"b\": [1]}"`, `"a,b"`},
	num:        {`0`, `1`, `1`, `2`, `2`, `3`, `5`, `42`},
	boolean:    {`true`, `true`, `false`},
	"fraction": {`0.5`, `1.25`, `-3`, `0`, `1e6`, `0.1`, `<num>`},
	anything: append([]string{`<list>`, `<map>`, `<object>`, `<object>`, `<object>`, `<tuple>`, `<tuple>`},
		scalars...),

	// What repeats a block.
	"count":   {`1`, `2`, `2`, `3`, `<bool> ? 1 : 0`, `<num> % 4`, `min(length(<list>), 3)`},
	"forEach": {`toset(<keys>)`, `toset(<keys>)`, `<mapLiteral>`, `<map>`, `toset(<list>)`},
	"dynamic": {`<list>`, `<list>`, `toset(<list>)`, `<map>`, `<bool> ? ["on"] : []`},
	"key":     {`"a"`, `"a"`, `"b"`, `"b"`, `"c"`, `"two words"`, `"10"`},

	// Arguments of the test providers.
	"name": {`"n"`, `"m"`, `"o"`, `"p"`, `"n-${<str>}"`},
	"text": {`<str>`, `<str>`, `<str>`, `<str>`, `<heredoc>`, `<json>`},
	"json": {
		`jsonencode(<object>)`, `jsonencode(<object>)`, `jsonencode(<tuple>)`,
		`jsonencode({ Statement = [{ Action = <list>, Sid = <str> }] })`,
	},
	"policy":   {`<json>`, `"{\"a\":1,\"b\":2}"`, `"{ \"b\": 2, \"a\": 1 }"`},
	"caseless": {`"web"`, `"Web"`, `"WEB"`, `"db"`},
	"size":     {`<num>`, `<num>`, `<num>`, `<num>`, `"7"`, `2000`},
	"tags":     {`<map>`, `<map>`, `<map>`, `<map>`, `merge(<map>, { unset = null })`, `{ n = <num>, b = <bool> }`},
	"pair":     {`{ label = <str>, pair = [<num>, <bool>] }`, `{ label = null, pair = [<num>, null] }`},
	"input":    {`<any>`, `<any>`, `<object>`, `<text>`},
	"duration": {`"1m"`, `"5m"`},
	"password": {`<str>`, `<ticket>`},
	"ticket":   {`"no ticket"`},
	"rule":     {`{ key = <str>, size = <num>, members = <list> }`, `{ key = <str>, size = null, members = null }`},
}

var sequences = map[kind]shape{
	list:         {"[", ", ", "]", []string{`<str>`}, false, 4},
	"keys":       {"[", ", ", "]", []string{`<key>`}, false, 3},
	"tuple":      {"[", ", ", "]", []string{`<any>`, `<object>`, `<str>`}, false, 4},
	mapping:      stringMap,
	"mapLiteral": stringMap,
	"object": {"{ ", ", ", " }", []string{
		`id = <any>`, `name = <str>`, `a = <any>`, `b = <any>`, `tags = <map>`, `"x y" = <list>`,
	}, true, 4},
	settings: {"{ ", ", ", " }", []string{`label = <str>`, `label = null`, `size = <num>`, `tags = <map>`, `note = <str>`,
		`inner = { mode = <str> }`, `inner = { zones = <list> }`}, true, 4},
	"heredoc": {"<<-EOT\n  top\n  ", "\n  ", "\n  bottom\nEOT", []string{`plain`, `  indented`, `another line`, `value: ${<str>}`,
		`size: ${<num>}`, `%{for s in <list>}[${s}]%{endfor}`}, false, 6},

	"item": {"{ ", ", ", " }", itemFields, true, 3},
	"richItem": {"{ ", ", ", " }", append([]string{
		`secret = <str>`, `mode = <str>`, `writeOnly| password_wo = <password>`,
	}, itemFields...), true, 3},
	"items":     {"[", ", ", "]", []string{`<item>`}, false, 3},
	"richItems": {"[", ", ", "]", []string{`<richItem>`}, false, 3},
	"itemMap":   {"{ ", ", ", " }", []string{`a = <richItem>`, `b = <richItem>`, `"x y" = <richItem>`}, true, 3},
	"rules":     {"[", ", ", "]", []string{`<rule>`}, false, 2},
}

var (
	stringMap = shape{"{ ", ", ", " }", []string{
		`a = <str>`, `a = <str>`, `b = <str>`, `c = <str>`, `Name = <str>`, `"x y" = <str>`,
	}, true, 4}
	itemFields = []string{`key = <str>`, `key = <str>`, `key = <str>`, `size = <num>`, `size = null`, `pinned = <str>`}
)

// computed holds the forms with calls and operators. None can fail.
var computed = map[kind][]string{
	str: {
		`"${<str>}-${<str>}"`, `"x-${<str>}"`, `"${<str>}:${<num>}"`, `"%{if <bool>}yes%{else}${<str>}%{endif}"`,
		`(<bool> ? <str> : <str>)`, `(<bool> ? <str> : <num>)`,
		`upper(<str>)`, `lower(<str>)`, `title(<str>)`, `trimspace(<str>)`, `chomp(<str>)`, `strrev(<str>)`, `substr(<str>, 0, 3)`,
		`replace(<str>, "a", "b")`, `replace(<str>, "/[aeiou]+/", "_")`, `trimprefix(<str>, "a")`, `indent(2, <str>)`,
		`format("%s/%03d", <str>, <num>)`, `format("%q %v", <str>, <list>)`, `join(",", <list>)`, `join("\n", <list>)`,
		`jsonencode(<any>)`, `yamlencode(<map>)`, `base64encode(<str>)`, `urlencode(<str>)`, `substr(sha256(<str>), 0, 8)`, `md5(<str>)`,
		`tostring(<num>)`, `tostring(<bool>)`, `coalesce(<str>, "fallback")`, `lookup(<map>, "a", "absent")`,
		`element(concat(<list>, ["last"]), <num>)`, `try(<map>["b"], <str>)`, `try(<list>[1], "short")`, `one([<str>])`,
		`cidrsubnet("10.0.0.0/16", 8, <num> % 200)`, `basename(path.module)`, `terraform.workspace`,
		`function| provider::framework::twice(<str>)`, `urldecode| urldecode(urlencode(<str>))`,
		`open| timestamp()`, `open| nonsensitive(sensitive(<str>))`, `secret| sensitive(<str>)`, `secret| sensitive(<str>)`,
	},
	num: {
		`(<num> + <num>)`, `(<num> * 2)`, `(<num> % 3)`, `floor(<num> / 2)`, `abs(<num> - <num>)`, `max(<num>, <num>)`,
		`length(<list>)`, `length(<map>)`, `length(<str>)`, `sum([<num>, 1])`, `(<bool> ? <num> : <num>)`,
		`try(tonumber(regex("^[0-9]{1,2}$", <str>)), 7)`,
		`secret| sensitive(<num>)`,
	},
	boolean: {
		`(<str> == <str>)`, `(<str> != "")`, `(<num> > <num>)`, `(<num> <= 2)`, `!<bool>`, `(<bool> && <bool>)`, `(<bool> || <bool>)`,
		`contains(<list>, "a")`, `startswith(<str>, "a")`, `strcontains(<str>, "b")`, `can(<map>["a"])`, `can(regex("^[a-z]+$", <str>))`,
		`alltrue([for s in <list> : s != ""])`, `anytrue([<bool>, <bool>])`, `(<any> != null ? true : false)`,
	},
	list: {
		`concat(<list>, <list>)`, `distinct(<list>)`, `compact(<list>)`, `sort(<list>)`, `reverse(<list>)`, `tolist(<list>)`,
		`flatten([<list>, [<list>]])`, `keys(<map>)`, `values(<map>)`, `split(",", <str>)`, `formatlist("%s!", <list>)`,
		`slice(concat(<list>, ["y", "z"]), 0, 2)`, `coalescelist(<list>, ["none"])`, `tolist(setunion(<list>, ["a"]))`,
		`[for s in <list> : upper(s)]`, `[for s in <list> : s if s != "a"]`, `[for i, s in <list> : "${i}=${s}"]`,
		`[for k, v in <map> : "${k}:${v}"]`, `[for i in range(<num> % 4) : "n${i}"]`, `[{ v = <str> }, { v = <str> }][*].v`,
		`(<bool> ? <list> : <list>)`, `secret| sensitive(<list>)`,
	},
	mapping: {
		`merge(<map>, <map>)`, `merge(<map>, { Name = <str> })`, `tomap(<map>)`, `zipmap(["a", "b"], [<str>, <str>])`,
		`{ for k, v in <map> : k => upper(v) }`, `{ for k, v in <map> : k => v if v != "" }`, `{ for i, s in <list> : "k${i}" => s }`,
		`{ for k, g in { for s in <list> : "n${length(s)}" => s... } : k => join("+", g) }`, `jsondecode(jsonencode(<map>))`,
		`(<bool> ? <map> : {})`, `secret| sensitive(<map>)`,
	},
	"fraction": {`(<num> / 4)`, `(<num> - 2.5)`, `pow(2, <num> % 8)`},
	anything: {
		`toset(<list>)`, `tolist(<list>)`, `tomap(<map>)`, `<json>`, `(<bool> ? <str> : null)`, `(<bool> ? <map> : null)`, `tostring(null)`,
		`[for s in <list> : { name = s, size = length(s) }]`, `tolist([for k, v in <map> : { key = k, value = v }])`,
		`toset([for s in <list> : { name = s }])`, `{ for k, v in <map> : k => { value = v } }`, `chunklist(concat(<list>, ["z"]), 2)`,
		`setproduct(["a", "b"], concat(<list>, ["z"]))`, `secret| sensitive(<any>)`,
	},
	"items":     {`[for s in <list> : { key = s }]`, `[for k, v in <map> : { key = k, pinned = v }]`},
	"richItems": {`[for s in <list> : { key = s, secret = s }]`, `(<bool> ? [{ key = <str> }] : null)`},
	"itemMap":   {`{ for k, v in <map> : k => { key = v } }`},
}

// blanks holds the values that are easily confused with an absent argument.
var blanks = map[kind][]string{
	str: {`""`}, "text": {`""`}, "size": {`0`}, "fraction": {`0`}, boolean: {`false`}, list: {`[]`, `[""]`}, "tags": {`{}`},
	"input": {`""`, `[]`, `{}`}, "items": {`[]`, `[{}]`}, "richItems": {`[]`}, "itemMap": {`{}`}, "richItem": {`{}`}, "rules": {`[]`},
}

// faults are declarations that each make the plan fail. %[1]s is a fresh name.
var faults = []string{
	`output "%[1]s" { value = local.undeclared }`,
	`output "%[1]s" { value = var.undeclared }`,
	`output "%[1]s" { value = ["a"][3] }`,
	`output "%[1]s" { value = 1 + "one" }`,
	`output "%[1]s" { value = cidrhost("10.0.0.0/33", 1) }`,
	`output "%[1]s" { value = no_such_function(1) }`,
	`output "%[1]s" { value = { for s in ["a", "a"] : s => s } }`,
	`output "%[1]s" { value = "x${null}y" }`,
	`resource "terraform_data" "%[1]s" { no_such_argument = 1 }`,
	`resource "terraform_data" "%[1]s" { count = -1 }`,
	`resource "terraform_data" "%[1]s" { count = length(timestamp()) }`,
	`resource "terraform_data" "%[1]s" { for_each = ["a"] }`,
	`resource "terraform_data" "%[1]s" { for_each = toset([sensitive("a")]) }`,
	`resource "terraform_data" "%[1]s" { for_each = toset([timestamp()]) }`,
	`resource "terraform_data" "%[1]s" { input = each.key }`,
	`resource "terraform_data" "%[1]s" { input = terraform_data.%[1]s.id }`,
	"locals {\n%[1]s_a = local.%[1]s_b\n%[1]s_b = local.%[1]s_a\n}",
	"resource \"terraform_data\" \"%[1]s\" {\nlifecycle {\n" +
		"precondition {\ncondition = path.module == \"\"\nerror_message = \"No.\"\n}\n}\n}",
	`function| output "%[1]s" { value = provider::framework::twice("error") }`,
	"framework| resource \"framework_thing\" \"%[1]s\" {\nname = \"n\"\nsize = -1\n}",
	"framework| resource \"framework_nest\" \"%[1]s\" {\nname = \"n\"\nlist_block {\nsize = -1\n}\n}",
	"legacy| resource \"legacy_thing\" \"%[1]s\" {\nname = \"n\"\nsize = -1\n}",
	"legacy| resource \"legacy_nest\" \"%[1]s\" {\nname = \"n\"\none_block {}\none_block {}\n}",
	`legacy| resource "legacy_thing" "%[1]s" { text = "no name" }`,
}
