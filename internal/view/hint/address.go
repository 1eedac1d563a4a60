package hint

import "planls/internal/model/addr"

// CheckAddress says why ParseAddress would refuse a text whatever the plan, if it would.
func CheckAddress(text string) error {
	if _, err := addr.ParseStackTarget(text); err == nil {
		return nil
	}
	_, err := addr.ParseTarget(text)
	return err
}
