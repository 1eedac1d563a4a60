package pool_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/zclconf/go-cty/cty"

	"planls/internal/provider"
)

func TestRecheckNoticesACertificateFallingDue(t *testing.T) {
	const tls, typeName = "hashicorp/tls", "tls_self_signed_cert"
	const config = `private_key_pem = "k"; validity_period_hours = 1; allowed_uses = ["server_auth"]`
	p := open(t, folder(t, tls))
	c := connect(t, p, tls, "")
	c.plan("tls_private_key", c.applied("tls_private_key", "k", `algorithm = "RSA"`), `algorithm = "RSA"`)
	before := p.Calls()["PlanResourceChange"]
	if p.Recheck(t.Context()) {
		t.Error("a key depends on the time")
	}
	wantCalls(t, p, "PlanResourceChange", before)

	expiring := func(at time.Time) cty.Value {
		stored := fmt.Appendf(nil, `{"id":"1","private_key_pem":"k","validity_period_hours":1,"allowed_uses":["server_auth"],
			"early_renewal_hours":0,"ready_for_renewal":false,"validity_end_time":%q}`, at.Format(time.RFC3339Nano))
		prior, diags, err := c.Upgrade(t.Context(), typeName, provider.Stored{JSON: stored})
		c.succeeded(diags, err)
		return prior
	}
	c.plan(typeName, expiring(time.Now().Add(time.Hour)), config)
	if p.Recheck(t.Context()) || must(p.Provider(address(tls))) != c.Provider {
		t.Error("a certificate with an hour left has changed")
	}

	// On a slow machine, the certificate may be due before it has been planned once.
	var due time.Time
	var prior cty.Value
	for life := 200 * time.Millisecond; !time.Now().Before(due); life *= 2 {
		due = time.Now().Add(life)
		prior = expiring(due)
		c.plan(typeName, prior, config)
	}
	<-time.After(time.Until(due))
	if !p.Recheck(t.Context()) {
		t.Fatal("nothing has changed")
	}
	later := connect(t, p, tls, "")
	if later.Provider == c.Provider || later.Configured == c.Configured {
		t.Error("the engine would not plan again")
	}
	wantReplace(t, later.plan(typeName, prior, config), "ready_for_renewal")
	if p.Recheck(t.Context()) {
		t.Error("it has changed again")
	}
	wantCalls(t, p, "Start", 1)
}
