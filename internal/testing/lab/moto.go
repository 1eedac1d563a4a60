package lab

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"regexp"
	"strings"
)

var motoListening = regexp.MustCompile(`Running on (http://127\.0\.0\.1:\d+)`)

// StartMoto starts an empty mock of AWS on a free loopback port. It returns the NAME=value pairs
// that point the AWS provider and the S3 backend at it, and a function that ends it.
func StartMoto() (env []string, stop func(), err error) {
	path, err := MotoServer.Path()
	if err != nil {
		return nil, nil, err
	}
	cmd := exec.Command(path, "--host", "127.0.0.1", "--port", "0")
	cmd.Env, err = Offline("MOTO_IAM_LOAD_MANAGED_POLICIES=true")
	if err != nil {
		return nil, nil, err
	}
	log, err := cmd.StderrPipe()
	if err != nil {
		return nil, nil, err
	}
	if err := cmd.Start(); err != nil {
		return nil, nil, err
	}
	var said strings.Builder
	for lines := bufio.NewScanner(log); lines.Scan(); {
		match := motoListening.FindStringSubmatch(lines.Text())
		if match == nil {
			fmt.Fprintln(&said, lines.Text())
			continue
		}
		go func() { _, _ = io.Copy(io.Discard, log) }()
		return motoEnv(match[1]), func() { _, _ = cmd.Process.Kill(), cmd.Wait() }, nil
	}
	return nil, nil, errors.Join(fmt.Errorf("moto ended before it listened:\n%s", &said), cmd.Wait())
}

func motoEnv(url string) []string {
	return []string{
		"AWS_ENDPOINT_URL=" + url,
		"AWS_ACCESS_KEY_ID=test",
		"AWS_SECRET_ACCESS_KEY=test",
		// S3 Control puts the account's id before the host name, which then resolves nowhere. With
		// moto as the proxy, it need not.
		"AWS_ENDPOINT_URL_S3_CONTROL=http://s3-control.invalid",
		"HTTP_PROXY=" + url,
	}
}
