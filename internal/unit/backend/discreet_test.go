package backend

import "testing"

func TestComplaintHoldsNoCredential(t *testing.T) {
	env := []string{"AWS_SECRET_ACCESS_KEY=from-the-env", "AWS_PROFILE=prod"}
	settings := Settings{Values: map[string]any{"headers": map[string]any{"Authorization": "in-a-header"}}}
	got := Discreet(`
Error: Login expired

  on backend.tf.json line 1, in terraform.backend:
   1: {"password": "quoted"}

prod: from-the-env, in-a-header, https://user:in-a-url@example.com/
`, settings, env)
	const want = "Login expired\nprod: (sensitive value), (sensitive value), https://user:(sensitive value)@example.com/"
	if got != want {
		t.Errorf("got %q", got)
	}
}

func TestOnlySilenceMeansNoState(t *testing.T) {
	for out, want := range map[string]string{
		"":                                   "",
		"\nWarning: Deprecated\n\ntext\n":    "",
		"direnv: loading\n{\n\"a\": 1}\nbye": "{\n\"a\": 1}",
		"{\"cut\": ":                         "error",
		"Warning: x\n{\"cut\": ":             "error",
		"please log in":                      "error",
	} {
		got, err := stateIn(out)
		if err != nil {
			got = "error"
		}
		if got != want {
			t.Errorf("%q: got %q, want %q", out, got, want)
		}
	}
}
