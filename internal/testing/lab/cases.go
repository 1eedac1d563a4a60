package lab

import (
	"encoding/json"
	"slices"
	"strings"

	"golang.org/x/tools/txtar"
)

// FilesBelow returns the files of an archive that are in the given top folders, without that part of their names.
func FilesBelow(archive *txtar.Archive, folders ...string) map[string]string {
	files := map[string]string{}
	for _, f := range archive.Files {
		if top, rest, _ := strings.Cut(f.Name, "/"); slices.Contains(folders, top) {
			files[rest] = string(f.Data)
		}
	}
	return files
}

// JSON returns plain data on one line, as recorded answers hold it. It panics on anything else.
func JSON(value any) string {
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(value); err != nil {
		panic(err)
	}
	return strings.TrimSuffix(text.String(), "\n")
}

// OfflineAWS lets the CLI configure the AWS provider without a network. That also spares it the calls that check
// credentials, so a real plan takes longer than one that a benchmark times.
const OfflineAWS = `provider "aws" {
  access_key                  = "placeholder"
  secret_key                  = "placeholder"
  skip_credentials_validation = true
  skip_requesting_account_id  = true
  skip_metadata_api_check     = true
}
`
