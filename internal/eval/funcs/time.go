package funcs

import (
	"time"

	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function"
)

// unknownUntilApply is timestamp and uuid.
var unknownUntilApply = returning(cty.String, nil, func([]cty.Value) (cty.Value, error) {
	return cty.UnknownVal(cty.String), nil
})

var timeCmp = returning(cty.Number, stringParams("timestamp_a", "timestamp_b"), func(args []cty.Value) (cty.Value, error) {
	var times [2]time.Time
	for i, arg := range args {
		var err error
		if times[i], err = time.Parse(time.RFC3339, arg.AsString()); err != nil {
			return cty.NilVal, function.NewArgErrorf(i, "%q is not a valid RFC 3339 timestamp", arg.AsString())
		}
	}
	return cty.NumberIntVal(int64(times[0].Compare(times[1]))), nil
})
