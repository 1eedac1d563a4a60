// Package funcs holds the language's built-in functions, as each CLI runs them during a plan.
//
// Beyond giving the CLI's answer, every function keeps four promises (see guard.go):
//   - A mark that the language does not define never changes the answer, and reaches the result
//     whenever the result may rest on the marked value.
//   - No error quotes a sensitive or ephemeral argument.
//   - Nothing panics, and a call that would build something absurd fails at once with [ErrLimit].
//   - Nothing reads the clock, the environment, the working directory or the disk, except through [Host].
//
// The functions are meant to be called from HCL expressions. Some decode their own arguments, so
// their parameter types are not those that the language documents.
package funcs

import (
	"maps"
	"sync"

	yaml "github.com/zclconf/go-cty-yaml"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function"
	"github.com/zclconf/go-cty/cty/function/stdlib"

	"planls/internal/model/dialect"
)

// corePrefix is the namespace in which every built-in function is found a second time.
const corePrefix = "core::"

// Pure returns the functions that need nothing but their arguments. The table is shared and must
// not be changed. It includes timestamp, uuid and bcrypt, whose results are unknown during a plan.
func Pure(d dialect.Dialect) map[string]function.Function {
	return pureTables.get(d, pureTable)
}

var pureTables byDialect[map[string]function.Function]

func pureTable(d dialect.Dialect) map[string]function.Function {
	table := map[string]function.Function{}
	for name, b := range pureBuiltins(d) {
		if !d.AcceptsFunction(name) {
			continue
		}
		b.dialect = d
		f := b.guarded()
		table[name], table[corePrefix+name] = f, f
	}
	return table
}

// A byDialect holds a table for each dialect, which is built on first use and never changed.
type byDialect[T any] struct{ built sync.Map }

func (b *byDialect[T]) get(d dialect.Dialect, build func(dialect.Dialect) T) T {
	found, ok := b.built.Load(d)
	if !ok {
		found, _ = b.built.LoadOrStore(d, build(d))
	}
	return found.(T)
}

func pureBuiltins(d dialect.Dialect) map[string]builtin {
	all := map[string]builtin{
		"abs":              {plain: stdlib.AbsoluteFunc, parses: true},
		"alltrue":          {plain: allTrue},
		"anytrue":          {plain: anyTrue},
		"base64decode":     {plain: textFunc(base64Decode, "str"), forgetful: d.IsTofu()},
		"base64encode":     {plain: textFunc(base64Encode, "str")},
		"base64gzip":       {plain: textFunc(base64Gzip, "str")},
		"basename":         {plain: textFunc(baseName, "path")},
		"bcrypt":           {plain: bcrypt},
		"can":              {plain: can(d), discreet: true},
		"ceil":             {plain: stdlib.CeilFunc, limit: limitNumbers},
		"chomp":            {plain: stdlib.ChompFunc},
		"chunklist":        {plain: stdlib.ChunklistFunc},
		"cidrhost":         {plain: cidrHost, limit: limitNumbers},
		"cidrnetmask":      {plain: textFunc(cidrNetmask, "prefix")},
		"cidrsubnet":       {plain: cidrSubnet, limit: limitNumbers},
		"cidrsubnets":      {plain: cidrSubnets},
		"coalesce":         {plain: coalesce},
		"coalescelist":     {plain: stdlib.CoalesceListFunc},
		"compact":          {plain: stdlib.CompactFunc},
		"concat":           {plain: stdlib.ConcatFunc},
		"contains":         {plain: contains(d)},
		"csvdecode":        {plain: stdlib.CSVDecodeFunc},
		"dirname":          {plain: textFunc(dirName, "path")},
		"distinct":         {plain: stdlib.DistinctFunc, shortcut: distinctStrings},
		"element":          {plain: stdlib.ElementFunc, shortcut: pickElement, sealed: true},
		"endswith":         {plain: endsWith},
		"ephemeralasnull":  {plain: ephemeralAsNull(d)},
		"flatten":          {plain: stdlib.FlattenFunc, shortcut: flattenUnknown},
		"floor":            {plain: stdlib.FloorFunc, limit: limitNumbers},
		"format":           {plain: stdlib.FormatFunc, limit: limitFormat},
		"formatdate":       {plain: stdlib.FormatDateFunc},
		"formatlist":       {plain: stdlib.FormatListFunc, limit: limitFormatList},
		"indent":           {plain: stdlib.IndentFunc, limit: limitIndent},
		"index":            {plain: index},
		"issensitive":      {plain: isSensitive(d)},
		"join":             {plain: stdlib.JoinFunc, limit: limitJoin},
		"jsondecode":       {plain: stdlib.JSONDecodeFunc, limit: limitJSON},
		"jsonencode":       {plain: stdlib.JSONEncodeFunc, limit: limitNumbers},
		"keys":             {plain: stdlib.KeysFunc, shortcut: largeKeys, sealed: true},
		"length":           {plain: length, shortcut: knownLength, sealed: true},
		"list":             {plain: retired("tolist([ ... ])"), discreet: true},
		"log":              {plain: stdlib.LogFunc},
		"lookup":           {plain: lookup(d), shortcut: pickEntry, sealed: true, selects: true},
		"lower":            {plain: stdlib.LowerFunc},
		"map":              {plain: retired("tomap({ ... })"), discreet: true},
		"matchkeys":        {plain: matchKeys},
		"max":              {plain: stdlib.MaxFunc, parses: true},
		"merge":            merge(d),
		"min":              {plain: stdlib.MinFunc, parses: true},
		"nonsensitive":     {plain: nonsensitive},
		"one":              {plain: one},
		"parseint":         {plain: stdlib.ParseIntFunc, parses: true},
		"pow":              {plain: stdlib.PowFunc},
		"range":            {plain: numberRange, limit: limitNumbers},
		"regex":            {plain: stdlib.RegexFunc},
		"regexall":         {plain: stdlib.RegexAllFunc},
		"replace":          {plain: textFunc(replace, "str", "substr", "replace")},
		"reverse":          {plain: stdlib.ReverseListFunc},
		"rsadecrypt":       {plain: textFunc(rsaDecrypt, "ciphertext", "privatekey")},
		"sensitive":        {plain: sensitive},
		"setintersection":  {plain: stdlib.SetIntersectionFunc},
		"setproduct":       {plain: stdlib.SetProductFunc, limit: limitProduct},
		"setsubtract":      {plain: stdlib.SetSubtractFunc},
		"setunion":         {plain: stdlib.SetUnionFunc},
		"signum":           {plain: stdlib.SignumFunc},
		"slice":            {plain: stdlib.SliceFunc},
		"sort":             {plain: stdlib.SortFunc},
		"split":            {plain: stdlib.SplitFunc},
		"startswith":       {plain: startsWith},
		"strcontains":      {plain: strContains},
		"strrev":           {plain: stdlib.ReverseFunc},
		"substr":           {plain: stdlib.SubstrFunc},
		"sum":              {plain: sum, limit: limitNumbers, parses: true},
		"textdecodebase64": {plain: textFunc(textDecodeBase64, "source", "encoding")},
		"textencodebase64": {plain: textFunc(textEncodeBase64, "string", "encoding")},
		"timeadd":          {plain: stdlib.TimeAddFunc},
		"timecmp":          {plain: timeCmp},
		"timestamp":        {plain: unknownUntilApply},
		"title":            {plain: stdlib.TitleFunc},
		"tobool":           {plain: conversion(d, cty.Bool)},
		"tolist":           {plain: conversion(d, cty.List(cty.DynamicPseudoType))},
		"tomap":            {plain: conversion(d, cty.Map(cty.DynamicPseudoType))},
		"tonumber":         {plain: conversion(d, cty.Number), parses: true},
		"toset":            {plain: conversion(d, cty.Set(cty.DynamicPseudoType))},
		"tostring":         {plain: conversion(d, cty.String), limit: limitNumbers},
		"transpose":        {plain: transpose(d)},
		"trim":             {plain: stdlib.TrimFunc},
		"trimprefix":       {plain: stdlib.TrimPrefixFunc},
		"trimspace":        {plain: stdlib.TrimSpaceFunc},
		"trimsuffix":       {plain: stdlib.TrimSuffixFunc},
		"try":              {plain: try(d), discreet: true},
		"upper":            {plain: stdlib.UpperFunc},
		"urlencode":        {plain: textFunc(urlEncode, "str")},
		"uuid":             {plain: unknownUntilApply},
		"uuidv5":           {plain: textFunc(uuidV5, "namespace", "name")},
		"values":           {plain: stdlib.ValuesFunc},
		"yamldecode":       {plain: yamlDecode(d), limit: limitYAML, parses: true},
		"yamlencode":       {plain: yaml.YAMLEncodeFunc, limit: limitNumbers},
		"zipmap":           {plain: stdlib.ZipmapFunc},
	}
	for name, digest := range digests {
		all[name] = builtin{plain: textFunc(func(s []string) (string, error) { return digest(s[0]), nil }, "str")}
	}
	if d.IsTerraform() {
		all["convert"] = builtin{plain: convertTo, parses: true}
		return all
	}
	maps.Copy(all, map[string]builtin{
		"base64gunzip": {plain: textFunc(base64Gunzip, "str"), forgetful: true},
		"cidrcontains": {plain: cidrContains},
		"urldecode":    {plain: textFunc(urlDecode, "str")},
	})
	return all
}
