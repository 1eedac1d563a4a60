package bug_test

import (
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"

	"planls/internal/sys/bug"
)

func TestAPanicIsPlacedButNotQuoted(t *testing.T) {
	_, err := bug.Try(func() (int, error) { panic(fmt.Errorf("hunter2: %w", io.EOF)) })
	if !errors.Is(err, io.EOF) || strings.Contains(err.Error(), "hunter2") || !strings.Contains(err.Error(), "at bug_test.TestAPanic") {
		t.Errorf("got %v", err)
	}
	if _, err = bug.Try(func() (byte, error) { return t.Name()[99], nil }); err == nil || !strings.Contains(err.Error(), "index out of range") {
		t.Errorf("got %v", err)
	}
	if n, err := bug.Try(func() (int, error) { return 1, io.EOF }); n != 1 || !errors.Is(err, io.EOF) {
		t.Errorf("without a panic, got %d, %v", n, err)
	}
}

func TestOneFaultHasOneTextWhoeverMeetsIt(t *testing.T) {
	fault, elsewhere := func() { panic("fault") }, make(chan error)
	go func() { elsewhere <- bug.Catch(fault) }()
	if here, there := bug.Catch(fault).Error(), (<-elsewhere).Error(); here != there {
		t.Errorf("here: %s\nthere: %s", here, there)
	}
}
