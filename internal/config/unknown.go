package config

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/tailscale/hujson"

	"github.com/assay-agent/assay/internal/base/words"
)

// unknownKeys has a note for each key in value that decoding it as t passes over.
// prefix is the path of value in its file, as in "sandbox.".
func unknownKeys(value hujson.Value, t reflect.Type, prefix string) (notes []string) {
	for t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	switch t { // these are written as maps
	case reflect.TypeFor[Providers]():
		t = reflect.TypeFor[map[string]Provider]()
	case reflect.TypeFor[LanguageServers]():
		t = reflect.TypeFor[map[string]LanguageServer]()
	}
	if list, ok := value.Value.(*hujson.Array); ok && t.Kind() == reflect.Slice {
		for _, element := range list.Elements {
			notes = append(notes, unknownKeys(element, t.Elem(), prefix)...)
		}
	}
	object, ok := value.Value.(*hujson.Object)
	if !ok || t.Kind() != reflect.Struct && t.Kind() != reflect.Map {
		return notes
	}
	known := keysOf(t)
	for i, member := range object.Members {
		name := nameOf(member)
		inner := typeOfKey(t, known, name)
		switch {
		case name == "$schema":
		case inner == nil:
			notes = append(notes, fmt.Sprintf("%q is not a setting, and has no effect%s", prefix+name, suggestion(name, known, prefix)))
		case index(object, name) != i:
			notes = append(notes, fmt.Sprintf("%q is there twice, and the later one wins; make them one", prefix+name))
		default:
			notes = append(notes, unknownKeys(member.Value, inner, prefix+name+".")...)
		}
	}
	return notes
}

// keysOf returns the JSON names of a struct's fields, with their types.
func keysOf(t reflect.Type) map[string]reflect.Type {
	if t.Kind() != reflect.Struct {
		return nil
	}
	keys := map[string]reflect.Type{}
	for _, field := range reflect.VisibleFields(t) {
		if name, _, _ := strings.Cut(field.Tag.Get("json"), ","); name != "" && name != "-" {
			keys[name] = field.Type
		}
	}
	return keys
}

// typeOfKey returns nil for an unknown key. Like encoding/json, it takes any letter case.
func typeOfKey(t reflect.Type, known map[string]reflect.Type, name string) reflect.Type {
	if t.Kind() == reflect.Map {
		return t.Elem()
	}
	for key, inner := range known {
		if strings.EqualFold(key, name) {
			return inner
		}
	}
	return nil
}

// suggestion looks for what was meant beside the key, and then one level down.
func suggestion(name string, known map[string]reflect.Type, prefix string) string {
	if prefix+name == "permissions" {
		return `; assay reads such rules from .claude/settings.json, and has its own in "allow", "sandbox" and bash-deny`
	}
	keys := slices.Sorted(maps.Keys(known))
	last := name[strings.LastIndexByte(name, '.')+1:]
	if nearest := words.Nearest(name, keys); nearest != "" {
		return fmt.Sprintf("; did you mean %q?", prefix+nearest)
	}
	for _, key := range keys {
		if nearest := words.Nearest(last, slices.Sorted(maps.Keys(keysOf(known[key])))); nearest != "" {
			return fmt.Sprintf("; did you mean %q: {%q: …}?", key, nearest)
		}
	}
	return ""
}
