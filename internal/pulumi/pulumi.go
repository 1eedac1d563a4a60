// Package pulumi reads what Pulumi says that an update would do.
package pulumi
