package offline

import (
	"github.com/zclconf/go-cty/cty"

	"planls/internal/model/addr"
)

// A source is a type of data source or ephemeral resource.
type source struct {
	mode addr.Mode
	name string
}

func data(name string) source { return source{addr.Data, name} }

func ephemeral(name string) source { return source{addr.Ephemeral, name} }

// A reader says whether a source with some configuration is local, and which paths it reads.
type reader func(config cty.Value) (local bool, paths []string)

func pure(sources ...source) map[source]reader {
	readers := map[source]reader{}
	for _, s := range sources {
		readers[s] = readsPaths()
	}
	return readers
}

func readsPaths(arguments ...string) reader {
	return func(config cty.Value) (bool, []string) {
		var paths []string
		for _, name := range arguments {
			if path := text(config, name); path != "" {
				paths = append(paths, path)
			}
		}
		return true, paths
	}
}

var local = &Profile{Mode: Plain, sources: map[source]reader{
	data("local_file"):           readsPaths("filename"),
	data("local_sensitive_file"): readsPaths("filename"),
}}

var tls = &Profile{Mode: Plain, files: noFile, sources: map[source]reader{
	data("tls_certificate"):      func(config cty.Value) (bool, []string) { return attribute(config, "url").IsNull(), nil },
	data("tls_public_key"):       readsPaths(),
	ephemeral("tls_private_key"): readsPaths(),
	ephemeral("tls_public_key"):  readsPaths(),
}}

// Local is provider.Provider's Local.
func (p *Profile) Local(mode addr.Mode, typeName string, config cty.Value) (bool, []string) {
	if read, ok := p.sources[source{mode, typeName}]; ok {
		return read(config)
	}
	return p.allSources && mode != addr.Managed, nil
}

const archiveType = "archive_file"

// InputArgument names the argument of a local data source that is the path of the one file that it reads, and
// that has no other bearing on its result, or returns "".
func InputArgument(typeName string) string {
	if typeName == "local_file" || typeName == "local_sensitive_file" {
		return "filename"
	}
	return ""
}

// OutputArgument names the argument of a local data source that is the path of a file that reading it
// writes, or returns "".
func OutputArgument(typeName string) string {
	if typeName == archiveType {
		return "output_path"
	}
	return ""
}
