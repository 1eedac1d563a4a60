package project_test

import (
	"context"
	"fmt"
	"sync/atomic"
	"testing"
	"time"

	"planls/internal/model/dialect"
	"planls/internal/project"
	"planls/internal/testing/lab"
	"planls/internal/unit"
)

func certificateUntil(end time.Time) string {
	return fmt.Sprintf(`{"version": 4, "serial": 1, "lineage": "l", "resources": [{
		"mode": "managed", "type": "tls_self_signed_cert", "name": "c", "provider": "provider[\"registry.terraform.io/hashicorp/tls\"]",
		"instances": [{"attributes": {"id": "1", "private_key_pem": "k", "validity_period_hours": 1, "allowed_uses": ["server_auth"],
			"early_renewal_hours": 0, "ready_for_renewal": false, "is_ca_certificate": false, "set_authority_key_id": false,
			"set_subject_key_id": false, "subject": [], "validity_end_time": %q}}]}]}`, end.Format(time.RFC3339Nano))
}

func TestACertificateFallsDueWhileNothingIsEdited(t *testing.T) {
	dir := folder(t, tree{"main.tf": `resource "tls_self_signed_cert" "c" {
		private_key_pem       = "k"
		validity_period_hours = 1
		allowed_uses          = ["server_auth"]
	}`})
	lab.Check(t, lab.QuickInit(dialect.Terraform, dir))
	ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
	defer cancel()
	published := make(chan struct{}, 1)
	p := open(t, project.Options{Editor: true, TimeStep: 200 * time.Millisecond, Published: func(*project.Member, *project.Snapshot) {
		select {
		case published <- struct{}{}:
		default:
		}
	}})
	m := p.View(unit.ID{Dir: dir}, nil)
	const replaced = "-/+ replace"

	// On a slow machine, the certificate may be due before it has been planned once.
	for life, got := 500*time.Millisecond, replaced; got == replaced; life *= 2 {
		lab.Check(t, lab.WriteFiles(dir, tree{"terraform.tfstate": certificateUntil(time.Now().Add(life))}))
		m.Tell(0)
		s, err := m.Wait(ctx)
		lab.Check(t, err)
		got = verdicts(s.Plan)
	}
	for s, _ := m.Latest(); verdicts(s.Plan) != replaced; s, _ = m.Latest() {
		select {
		case <-published:
		case <-ctx.Done():
			t.Fatalf("got %q; problems %v", verdicts(s.Plan), s.Problems)
		}
	}
}

func TestThePlansTimeMovesOnWhileNothingIsEdited(t *testing.T) {
	dir := folder(t, tree{
		"main.tf":           `resource "terraform_data" "a" { count = length(regexall("^2031", templatefile("now.tftpl", {}))) }`,
		"now.tftpl":         "${plantimestamp()}",
		"terraform.tfstate": `{"version": 4, "serial": 1, "lineage": "l"}`,
	})
	var year atomic.Int64
	now := func() time.Time { return time.Date(int(year.Load()), time.June, 1, 0, 0, 0, 0, time.UTC) }
	year.Store(2030)
	m := open(t, project.Options{Editor: true, Now: now}).View(unit.ID{Dir: dir}, nil)
	for _, want := range []int{0, 1} {
		m.Tell(unit.TimePassed)
		s, err := m.Wait(t.Context())
		lab.Check(t, err)
		if s.Plan.Counts.Create != want || s.Plan.Failed() {
			t.Errorf("in %d: %q; problems %v", year.Load(), verdicts(s.Plan), s.Problems)
		}
		year.Add(1)
	}
}
