package workspace

import (
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"

	"planls/internal/model/dialect"
	"planls/internal/testing/lab"
	"planls/internal/view/hint"
)

const isolatedVariable = "PLANLS_TEST_ISOLATED"

// isolate runs the test again in a network namespace of its own, and reports whether that has been
// done. Where the system allows none, the test goes on here and cannot count connections.
func isolate(t *testing.T) (done bool) {
	if os.Getenv(isolatedVariable) != "" {
		return false
	}
	cmd := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
	cmd.Env = append(os.Environ(), isolatedVariable+"=1")
	cmd.SysProcAttr = &syscall.SysProcAttr{
		Cloneflags:  syscall.CLONE_NEWUSER | syscall.CLONE_NEWNET,
		UidMappings: []syscall.SysProcIDMap{{HostID: os.Getuid(), Size: 1}},
		GidMappings: []syscall.SysProcIDMap{{HostID: os.Getgid(), Size: 1}},
	}
	output, err := cmd.CombinedOutput()
	if cmd.ProcessState == nil {
		t.Logf("no network namespace (%v), so only the endpoints that the configuration names are watched", err)
		return false
	}
	if err != nil {
		t.Errorf("%v\n%s", err, output)
	}
	return true
}

// strays returns the kernel's counts of packets that had no route, and of those to a UDP port on
// which nothing listens, as a local resolver's would be. With only loopback, any try to leave is one.
func strays() string {
	counts := map[string]string{}
	text, _ := os.ReadFile("/proc/self/net/snmp")
	for rows := strings.Split(string(text), "\n"); len(rows) > 1; rows = rows[2:] { // names, then their values
		names, values := strings.Fields(rows[0]), strings.Fields(rows[1])
		for i := range min(len(names), len(values)) {
			counts[names[0]+names[i]] = values[i]
		}
	}
	text, _ = os.ReadFile("/proc/self/net/snmp6") // IPv6 may be off
	for words := strings.Fields(string(text)); len(words) > 1; words = words[2:] {
		counts[words[0]] = words[1]
	}
	return fmt.Sprintf("%q", []string{counts["Ip:OutNoRoutes"], counts["Udp:NoPorts"], counts["Ip6OutNoRoutes"], counts["Udp6NoPorts"]})
}

// watchNetwork brings loopback up in the namespace, and fails the test if anything tries to leave it.
func watchNetwork(t *testing.T) {
	blank := strays()
	// While loopback is down it has no route either, which shows that the counter works.
	if _, err := net.Dial("tcp", "127.0.0.1:9"); err == nil || strays() == blank {
		t.Fatalf("a connection without a route was not counted: %v", err)
	}
	socket, err := unix.Socket(unix.AF_INET, unix.SOCK_DGRAM, 0)
	lab.Check(t, err)
	defer func() { _ = unix.Close(socket) }()
	loopback, err := unix.NewIfreq("lo")
	lab.Check(t, err)
	loopback.SetUint16(unix.IFF_UP)
	lab.Check(t, unix.IoctlIfreq(socket, unix.SIOCSIFFLAGS, loopback))

	before := strays()
	t.Cleanup(func() {
		if after := strays(); after != before {
			t.Errorf("something tried to leave loopback: %s became %s", before, after)
		}
	})
}

func stored(provider, typeName, attributes string) string {
	return fmt.Sprintf(`{"mode": "managed", "type": %q, "name": "a", "provider": "provider[\"registry.terraform.io/hashicorp/%s\"]",
		"instances": [%s]}`, typeName, provider, attributes)
}

func TestTypingInThreeCloudsStaysOffline(t *testing.T) {
	for _, name := range []string{"aws", "azurerm", "external", "google"} {
		lab.Provider(t, "hashicorp/"+name) // installing needs the network
	}
	if isolate(t) {
		return
	}
	if os.Getenv(isolatedVariable) != "" {
		watchNetwork(t)
	}
	api := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { t.Errorf("%s was called", r.URL) }))
	t.Cleanup(api.Close)
	text := strings.ReplaceAll(`
		provider "google" {
			project                 = "shop"
			storage_custom_endpoint = "API/google/"
		}
		provider "azurerm" {
			features {}
			use_msi      = true
			msi_endpoint = "API/azure"
		}
		provider "aws" {
			region = "eu-west-1"
			endpoints { ec2 = "API/aws" }
		}
		resource "google_storage_bucket" "a" {
			name     = "bucket"
			location = "EU"
		}
		resource "azurerm_resource_group" "a" {
			name     = "group"
			location = "westeurope"
		}
		data "aws_ami" "a" { owners = ["self"] }
		data "external" "a" { program = ["touch", "ran"] }
		resource "aws_instance" "a" {
			ami           = data.aws_ami.a.id
			instance_type = "t3.micro"
			tags          = data.external.a.result
		}`, "API", api.URL)
	e := newEditor(t, Options{Trusted: true, Env: lab.Env(t, "AWS_ENDPOINT_URL="+api.URL, "HTTPS_PROXY="+api.URL)}, tree{
		"main.tf": text,
		"terraform.tfstate": `{"version": 4, "resources": [` + stored("azurerm", "azurerm_resource_group", `{"attributes": {
			"id": "/subscriptions/11111111-2222-3333-4444-555555555555/resourceGroups/group", "name": "group", "location": "westeurope"}}`) + "," +
			stored("google", "google_storage_bucket", `{"schema_version": 3, "attributes": {"id": "bucket", "name": "bucket", "location": "EU", "project": "shop"}}`) + "]}",
	})
	lab.Check(t, lab.QuickInit(dialect.Terraform, e.dir))
	r := e.open("main.tf")

	for _, edit := range [][2]string{{`"EU"`, `"US"`}, {"westeurope", "eastus"}, {"t3.micro", "t4g.large"}, {`"self"`, `"amazon"`}, {`"ran"`, `"ran", "again"`}, {"eu-west-1", "eu-west-2"}} {
		text = strings.Replace(text, edit[0], edit[1], 1)
		e.edit("main.tf", text)
		_, err := r.Wait(t.Context())
		lab.Check(t, err)
	}
	e.saveMain(text)
	s := e.settled(r, "aws_instance.a + create; azurerm_resource_group.a -/+ replace; google_storage_bucket.a -/+ replace")
	var annotated strings.Builder
	lab.Check(t, hint.Annotate(&annotated, s.Plan, false))
	for _, want := range []string{`"US" forces replacement · was "EU"`, `"eastus" forces replacement · was "westeurope"`} {
		if !strings.Contains(strings.Join(strings.Fields(annotated.String()), " "), want) {
			t.Errorf("no %q in:\n%s", want, &annotated)
		}
	}
	if _, err := os.Stat(e.path("ran")); err == nil {
		t.Error("the external program ran")
	}
}
