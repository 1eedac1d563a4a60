package funcs

import (
	"errors"
	"fmt"
	"math/big"
	"net"
	"regexp"
	"strings"

	"github.com/apparentlymart/go-cidr/cidr"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function"
	"github.com/zclconf/go-cty/cty/gocty"
)

var leadingZeros = regexp.MustCompile(`\b0+\B`)

// tolerant removes leading zeros from the parts of an address. The CLIs read 010 as ten, and Go refuses it.
func tolerant(address string) string { return leadingZeros.ReplaceAllString(address, "") }

func parseNetwork(text string) (*net.IPNet, error) {
	_, network, err := net.ParseCIDR(tolerant(text))
	if err != nil {
		return nil, fmt.Errorf("invalid CIDR address %q", text)
	}
	return network, nil
}

var cidrHost = returning(cty.String,
	[]function.Parameter{{Name: "prefix", Type: cty.String}, {Name: "hostnum", Type: cty.Number}},
	func(args []cty.Value) (cty.Value, error) {
		var number *big.Int
		if err := gocty.FromCtyValue(args[1], &number); err != nil {
			return cty.NilVal, err
		}
		network, err := parseNetwork(args[0].AsString())
		if err != nil {
			return cty.NilVal, err
		}
		host, err := cidr.HostBig(network, number)
		return cty.StringVal(host.String()), err
	})

func cidrNetmask(args []string) (string, error) {
	network, err := parseNetwork(args[0])
	if err != nil {
		return "", err
	}
	if network.IP.To4() == nil {
		return "", errors.New("an IPv6 network has no netmask")
	}
	return net.IP(network.Mask).String(), nil
}

var cidrSubnet = returning(cty.String,
	[]function.Parameter{{Name: "prefix", Type: cty.String}, {Name: "newbits", Type: cty.Number}, {Name: "netnum", Type: cty.Number}},
	func(args []cty.Value) (cty.Value, error) {
		var bits int
		if err := gocty.FromCtyValue(args[1], &bits); err != nil {
			return cty.NilVal, err
		}
		var number *big.Int
		if err := gocty.FromCtyValue(args[2], &number); err != nil {
			return cty.NilVal, err
		}
		network, err := parseNetwork(args[0].AsString())
		if err != nil {
			return cty.NilVal, err
		}
		subnet, err := cidr.SubnetBig(network, bits, number)
		if err != nil {
			return cty.NilVal, err
		}
		return cty.StringVal(subnet.String()), nil
	})

var cidrSubnets = function.New(&function.Spec{
	Params:       stringParams("prefix"),
	VarParam:     &function.Parameter{Name: "newbits", Type: cty.Number},
	Type:         function.StaticReturnType(cty.List(cty.String)),
	RefineResult: notNull,
	Impl: func(args []cty.Value, _ cty.Type) (cty.Value, error) {
		network, err := parseNetwork(args[0].AsString())
		if err != nil {
			return cty.NilVal, function.NewArgError(0, err)
		}
		var subnets []cty.Value
		var last *net.IPNet
		for i, bits := range args[1:] {
			if last, err = subnetAfter(network, last, bits); err != nil {
				return cty.NilVal, function.NewArgError(i+1, err)
			}
			subnets = append(subnets, cty.StringVal(last.String()))
		}
		return listOf(cty.String, subnets), nil
	},
})

// subnetAfter returns the first subnet of network that follows last (nil at first) and has newBits more in its prefix.
func subnetAfter(network, last *net.IPNet, newBits cty.Value) (*net.IPNet, error) {
	var bits int
	if err := gocty.FromCtyValue(newBits, &bits); err != nil {
		return nil, err
	}
	prefix, width := network.Mask.Size()
	prefix += bits
	switch {
	case bits < 1:
		return nil, errors.New("a subnet needs one new bit or more")
	case bits > 32:
		return nil, errors.New("a subnet can have at most 32 new bits")
	case prefix > width:
		return nil, fmt.Errorf("would extend prefix to %d bits, and the address has only %d", prefix, width)
	}
	if last == nil {
		last, _ = cidr.PreviousSubnet(network, prefix)
	}
	next, wrapped := cidr.NextSubnet(last, prefix)
	if wrapped || !network.Contains(next.IP) {
		return nil, fmt.Errorf("no room is left for a /%d after %s", prefix, last)
	}
	return next, nil
}

var cidrContains = function.New(&function.Spec{
	Params: stringParams("containing_prefix", "contained_ip_or_prefix"),
	Type:   function.StaticReturnType(cty.Bool),
	Impl: func(args []cty.Value, _ cty.Type) (cty.Value, error) {
		network, err := parseNetwork(args[0].AsString())
		if err != nil {
			return cty.NilVal, err
		}
		first, last, err := addressSpan(args[1].AsString())
		if err != nil {
			return cty.NilVal, err
		}
		if (first.To4() == nil) != (network.IP.To4() == nil) {
			return cty.NilVal, errors.New("an IPv4 address cannot be compared with an IPv6 address")
		}
		return cty.BoolVal(network.Contains(first) && network.Contains(last)), nil
	},
})

// addressSpan returns the ends of a network, or a single address twice.
func addressSpan(text string) (first, last net.IP, err error) {
	if !strings.Contains(text, "/") {
		if first = net.ParseIP(tolerant(text)); first == nil {
			return nil, nil, fmt.Errorf("invalid IP address %q", text)
		}
		return first, first, nil
	}
	network, err := parseNetwork(text)
	if err != nil {
		return nil, nil, err
	}
	first, last = cidr.AddressRange(network)
	return first, last, nil
}
