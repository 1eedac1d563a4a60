package generate

const (
	framework = "framework"
	legacy    = "legacy"
)

// A typeSpec is what the generator knows of a resource type.
type typeSpec struct {
	name, provider string
	body           bodySpec
	exports        []export
	ignorable      []string // for ignore_changes
}

type bodySpec struct {
	args   []argSpec
	blocks []blockSpec
}

type argSpec struct {
	name    string
	kind    kind
	percent int // how often it is set; required arguments have 100
}

type blockSpec struct {
	name     string
	most     int
	labelled bool
	body     bodySpec
}

var (
	frameworkItem     = []argSpec{{"key", str, 80}, {"size", "size", 35}, {"pinned", str, 15}}
	frameworkRichItem = append([]argSpec{{"secret", str, 15}, {"mode", str, 20}, {"password_wo", "password", 8}}, frameworkItem...)
	legacyItem        = []argSpec{{"key", str, 80}, {"size", "size", 35}, {"members", list, 35}}
	legacyRichItem    = append([]argSpec{{"pinned", str, 15}, {"mode", str, 20}}, legacyItem...)
	legacySecret      = []argSpec{{"secret", str, 20}}
	legacyInner       = []blockSpec{{name: "inner", most: 2, body: bodySpec{args: legacyItem}}}
	timeouts          = []blockSpec{{name: "timeouts", most: 1, body: bodySpec{args: []argSpec{{"create", "duration", 80}}}}}

	thingArgs = []argSpec{{"name", "name", 100}, {"text", "text", 60}, {"size", "size", 30},
		{"ratio", "fraction", 15}, {"flag", boolean, 20},
		{"list", list, 30}, {"set", list, 30}, {"tags", "tags", 40},
		{"picked", str, 12}, {"secret", str, 15}, {"password_wo", "password", 12}}
	thingExports = []export{{"%s.id", str, open, nil}, {"%s.revision", str, open, nil}, {"%s.token", str, secret, nil},
		{"%s.name", str, secret, nil}, {"%s.tags", anything, secret, nil}, {"%s", anything, secret, nil}}
	thingIgnorable = []string{"name", "text", "size", "list", "set", "tags", `tags["a"]`, "tags.Name", "picked", "secret"}
)

var terraformData = &typeSpec{
	name:      "terraform_data",
	body:      bodySpec{args: []argSpec{{"input", "input", 90}, {"triggers_replace", anything, 35}}},
	exports:   []export{{"%s.id", str, open, nil}, {"%s.output", anything, secret, nil}, {"jsonencode(%s.input)", str, secret, nil}},
	ignorable: []string{"input", "triggers_replace"},
}

var frameworkThing = &typeSpec{
	name: "framework_thing", provider: framework,
	body:      bodySpec{append([]argSpec{{"object", "pair", 15}, {"anything", "input", 30}}, thingArgs...), timeouts},
	exports:   append([]export{{"%s.zone", str, open, nil}}, thingExports...),
	ignorable: append([]string{"anything", "object.label"}, thingIgnorable...),
}

var legacyThing = &typeSpec{
	name: "legacy_thing", provider: legacy,
	body: bodySpec{append([]argSpec{
		{"zones", list, 15}, {"policy", "policy", 25}, {"caseless", "caseless", 15},
	}, thingArgs...), timeouts},
	exports:   append([]export{{"%s.tags_all", anything, open, nil}}, thingExports...),
	ignorable: append([]string{"zones", "policy"}, thingIgnorable...),
}

var frameworkNest = &typeSpec{
	name: "framework_nest", provider: framework,
	body: bodySpec{
		[]argSpec{{"name", "name", 100}, {"one", "richItem", 30}, {"list", "richItems", 30},
			{"set", "items", 30}, {"map", "itemMap", 30}, {"hidden", "items", 12}},
		[]blockSpec{
			{name: "one_block", most: 1, body: bodySpec{args: frameworkRichItem}},
			{name: "list_block", most: 3, body: bodySpec{frameworkRichItem,
				[]blockSpec{{name: "inner", most: 2, body: bodySpec{args: frameworkItem}}}}},
			{name: "set_block", most: 2, body: bodySpec{args: append([]argSpec{{"secret", str, 15}}, frameworkItem...)}},
			{name: "map_block", most: 2, labelled: true, body: bodySpec{args: frameworkItem}},
			{name: "group_block", most: 1, body: bodySpec{args: frameworkItem[:1]}},
		},
	},
	exports: []export{{"%s.id", str, open, nil}, {"%s.one", anything, secret, nil}, {"%s.list_block[*].serial", anything, secret, nil},
		{"%s.set", anything, secret, nil}, {"%s.set_block", anything, secret, nil}},
	ignorable: []string{"name", "one", "one.key", "list", "set", `map["a"]`, "list_block", "list_block[0].key", "set_block", "one_block"},
}

var legacyNest = &typeSpec{
	name: "legacy_nest", provider: legacy,
	body: bodySpec{
		[]argSpec{{"name", "name", 100}, {"rule", "rules", 15}, {"route", "rules", 15}},
		[]blockSpec{
			{name: "one_block", most: 1, body: bodySpec{append(legacySecret, legacyRichItem...), legacyInner}},
			{name: "list_block", most: 3, body: bodySpec{append(legacySecret, legacyRichItem...), legacyInner}},
			{name: "set_block", most: 3, body: bodySpec{legacyRichItem, legacyInner}},
			{name: "secret_block", most: 1, body: bodySpec{args: append(legacySecret, legacyItem...)}},
			{name: "rule", most: 2, body: bodySpec{args: legacyItem}},
			{name: "route", most: 2, body: bodySpec{args: legacyItem}},
		},
	},
	exports: []export{{"%s.id", str, open, nil}, {"%s.status[0].phase", str, open, nil}, {"%s.list_block[*].serial", anything, secret, nil},
		{"%s.rule", anything, secret, nil}},
	ignorable: []string{"name", "one_block", "one_block[0].key", "list_block", "list_block[0].size", "set_block", "rule", "route"},
}

var echoExports = []export{{"%s.output", str, open, nil}, {"%s.words", list, open, nil}}

var typeSpecs = map[class][]*typeSpec{
	resource: {terraformData, frameworkThing, frameworkNest, legacyThing, legacyNest},
	data: {
		{name: "framework_echo", provider: framework, body: bodySpec{args: []argSpec{{"input", str, 90}}},
			exports: append([]export{{"%s.secret", str, secret, nil}, {"%s.zone", str, open, nil}}, echoExports...)},
		{name: "legacy_echo", provider: legacy, exports: echoExports,
			body: bodySpec{[]argSpec{{"input", str, 90}}, []blockSpec{{name: "filter", most: 2, body: bodySpec{args: legacyItem}}}}},
	},
	ephemeral: {
		{name: "framework_ticket", provider: framework, body: bodySpec{args: []argSpec{{"name", "name", 100}}},
			exports: []export{{"%s.value", "ticket", known, nil}}},
	},
}
