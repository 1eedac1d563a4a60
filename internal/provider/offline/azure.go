package offline

import (
	"encoding/base64"
	"fmt"
	"net/http"
	"regexp"

	"github.com/zclconf/go-cty/cty"

	"planls/internal/schema"
)

const (
	nilUUID        = "00000000-0000-0000-0000-000000000000"
	tokenOperation = "token"
)

var subscriptionPattern = regexp.MustCompile(`^/subscriptions/([0-9a-fA-F-]{36})/`)

// azurerm cannot be configured without a token, so it is told to ask a managed identity endpoint,
// and the listener plays one. For real, it would also register resource providers.
var azurerm = &Profile{
	Mode:  Profiled,
	files: namedFiles,
	keep:  []string{"features", "environment", "subscription_id", "storage_use_azuread"},
	placeholders: func(listener string, block *schema.Block) map[string]cty.Value {
		arguments := managedIdentity(listener)
		if block.Attributes["resource_provider_registrations"] != nil {
			arguments["resource_provider_registrations"] = cty.StringVal("none")
		} else {
			arguments["skip_provider_registration"] = cty.True
		}
		return arguments
	},
	ambient: []setting{{
		name: "subscription_id", env: []string{"ARM_SUBSCRIPTION_ID"}, fallback: "00000000-0000-0000-0000-00000000000f",
		stored: ofManaged(func(a storedAttributes) string {
			if match := subscriptionPattern.FindStringSubmatch(a.ID); match != nil {
				return match[1]
			}
			return ""
		}),
	}},
	env:     func(string) []string { return []string{"ARM_PROVIDER_ENHANCED_VALIDATION=false"} },
	inherit: []string{"ARM_ENVIRONMENT="},
	answer:  answerAzure,
}

func managedIdentity(listener string) map[string]cty.Value {
	return map[string]cty.Value{
		"use_cli":      cty.False,
		"use_msi":      cty.True,
		"msi_endpoint": cty.StringVal("http://" + listener + ownPaths + tokenOperation),
	}
}

// answerAzure hands out an unsigned token, which only the provider's own parser ever sees.
func answerAzure(_ *Setup, operation string, w http.ResponseWriter) bool {
	if operation != tokenOperation {
		return false
	}
	encode := base64.RawURLEncoding.EncodeToString
	claims := fmt.Appendf(nil, `{"oid":%q,"tid":%[1]q,"appid":%[1]q}`, nilUUID)
	w.Header().Set("Content-Type", "application/json")
	fmt.Fprintf(w, `{"access_token":"%s.%s.","token_type":"Bearer","expires_in":"86400"}`, encode([]byte(`{"alg":"none"}`)), encode(claims))
	return true
}
