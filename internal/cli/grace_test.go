package cli

import (
	"errors"
	"io"
	"testing"
	"testing/synctest"
	"time"
)

func TestOnlyWorkThatOutlastsItsEndIsAbandoned(t *testing.T) {
	for _, c := range []struct {
		ends, takes, returns time.Duration
		want                 error
	}{
		{2 * time.Hour, time.Hour, time.Hour, io.EOF},
		{time.Second, 7 * time.Second, 7 * time.Second, io.EOF},
		{time.Second, time.Hour, 16 * time.Second, errAbandoned},
	} {
		synctest.Test(t, func(t *testing.T) {
			start, ending, over := time.Now(), make(chan struct{}), make(chan struct{})
			defer close(over)
			defer time.AfterFunc(c.ends, func() { close(ending) }).Stop()
			err := withGracePeriod(ending, func() error {
				select {
				case <-time.After(c.takes):
				case <-over:
				}
				return io.EOF
			})
			if took := time.Since(start); !errors.Is(err, c.want) || took != c.returns {
				t.Errorf("%+v: got %v after %v", c, err, took)
			}
		})
	}
}
