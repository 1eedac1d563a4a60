package config

// AllRefs lists the references anywhere in a declaration.
func AllRefs(decl Declaration) (refs []*Ref) {
	if local, ok := decl.(*Local); ok && local.Value != nil {
		return local.Value.Refs
	}
	for _, m := range decl.Common().members {
		refs = append(refs, decl.Common().RefsIn(m.name)...)
	}
	return refs
}
