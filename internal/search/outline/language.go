package outline

import (
	"bytes"
	"path/filepath"
	"strings"
	"sync"
)

// feature is a piece of syntax that some languages have.
type feature uint32

const (
	slashComments feature = 1 << iota // both // and /* */
	hashComments
	dashComments  // -- and --[[ ]]
	braceComments // {- -}
	preprocessor
	quotedStrings  // ' opens a string, not a character
	longStrings    // a plain string may run over lines
	tripleQuotes   // """ opens a string that may run over lines
	rawBackticks   // `…` without escapes
	templates      // `…${…}…`
	regexLiterals  // /…/
	heredocs       // <<END
	prefixedRaw    // r#"…"#, R"(…)" and @"…"
	sigils         // ~r/…/ and ?"
	endKeyword     // a block closes with "end"
	offside        // a block closes where its indentation does
	localFunctions // functions within functions are worth listing
	equations      // a function is a run of lines that begin with its name
	shellWords     // # opens a comment only at the start of a word, and '…' has no escapes
)

type language struct {
	features feature
	// keywords begin a definition and are followed by its name.
	keywords map[string]Kind
	// declare tests the line that the parser is at.
	declare func(p *parser, code string) declaration
	classes [256]class
}

func (l *language) has(f feature) bool { return l.features&f != 0 }

// newLanguage takes the brackets whose nesting the lexer can follow, as pairs.
func newLanguage(features feature, brackets string, declare func(*parser, string) declaration, keywords map[Kind]string) *language {
	l := &language{features: features, declare: declare, keywords: map[string]Kind{}}
	for kind, words := range keywords {
		for word := range strings.FieldsSeq(words) {
			l.keywords[word] = kind
		}
	}
	l.classify(brackets)
	return l
}

// languages maps file extensions, and the names of interpreters, to languages.
var languages = sync.OnceValue(func() map[string]*language {
	const all = "(){}[]"
	type words = map[Kind]string
	byName := map[string]*language{}
	add := func(names string, l *language) {
		for name := range strings.FieldsSeq(names) {
			byName[name] = l
		}
	}
	add(".go", newLanguage(slashComments|rawBackticks, all, (*parser).declareGo,
		words{Function: "func", Type: "type", Value: "const var"}))
	add(".py .pyi .pyw .bzl python", newLanguage(hashComments|quotedStrings|tripleQuotes|offside|localFunctions, all, (*parser).declareOrAssign,
		words{Function: "def", Type: "class type"}))
	add(".js .jsx .mjs .cjs .ts .tsx .mts .cts node", newLanguage(slashComments|quotedStrings|templates|regexLiterals|localFunctions, all, (*parser).declareScript,
		words{Function: "function", Type: "class interface enum type", Scope: "namespace module", Value: "const let var"}))
	add(".rs", newLanguage(slashComments|longStrings|prefixedRaw, all, (*parser).declareRust,
		words{Function: "fn", Type: "struct enum union trait type", Module: "mod", Scope: "impl", Value: "const static", Macro: "macro_rules"}))
	add(".java", newLanguage(slashComments|tripleQuotes, all, (*parser).declareTyped,
		words{Type: "class interface enum record"}))
	add(".kt .kts", newLanguage(slashComments|tripleQuotes, all, (*parser).declareKotlin,
		words{Function: "fun", Type: "class interface object enum typealias", Value: "val var"}))
	add(".c .h .cc .cpp .cxx .c++ .hh .hpp .hxx .h++ .inl .ipp .cu .cuh", newLanguage(slashComments|preprocessor|prefixedRaw, all, (*parser).declareC,
		words{Type: "class struct union enum", Scope: "namespace"}))
	add(".cs", newLanguage(slashComments|preprocessor|prefixedRaw|tripleQuotes, all, (*parser).declareTyped,
		words{Type: "class struct interface enum record", Scope: "namespace"}))
	add(".rb .rake .gemspec ruby", newLanguage(hashComments|quotedStrings|regexLiterals|heredocs|endKeyword|offside, "", (*parser).declareOrAssign,
		words{Function: "def", Type: "class", Module: "module"}))
	add(".php php", newLanguage(slashComments|hashComments|quotedStrings|heredocs, all, (*parser).declareKeyword,
		words{Function: "function", Type: "class interface trait enum", Value: "const"}))
	add(".swift", newLanguage(slashComments|tripleQuotes, all, (*parser).declareSwift,
		words{Function: "func", Type: "class struct enum protocol actor typealias", Scope: "extension", Value: "let var", Macro: "macro"}))
	add(".ex .exs elixir", newLanguage(hashComments|quotedStrings|tripleQuotes|sigils|endKeyword|offside, "", (*parser).declareKeyword,
		words{Function: "def defp defdelegate defguard defguardp", Macro: "defmacro defmacrop", Module: "defmodule defprotocol", Scope: "defimpl"}))
	add(".scala .sc", newLanguage(slashComments|tripleQuotes, all, (*parser).declareScala,
		words{Function: "def", Type: "class trait object enum type", Value: "val var"}))
	add(".zig", newLanguage(slashComments, all, (*parser).declareZig,
		words{Function: "fn", Value: "const var"}))
	add(".lua lua", newLanguage(dashComments|quotedStrings|endKeyword|offside, "", (*parser).declareLua,
		words{Function: "function"}))
	add(".hs", newLanguage(dashComments|braceComments|offside|equations, "", (*parser).declareHaskell,
		words{Type: "data newtype type class", Module: "module", Scope: "instance"}))
	add(".sh .bash .bats .zsh .ksh sh bash zsh ksh dash", newLanguage(hashComments|shellWords|quotedStrings|heredocs|localFunctions, "{}", (*parser).declareShell, nil))
	return byName
})

func extension(path string) string { return strings.ToLower(filepath.Ext(path)) }

func languageOf(path string) *language { return languages()[extension(path)] }

// interpreterOf returns the language that a #! line names, if any.
func interpreterOf(src []byte) *language {
	if !bytes.HasPrefix(src, []byte("#!")) {
		return nil
	}
	first, _, _ := bytes.Cut(src[:min(len(src), maxSignature)], []byte("\n"))
	for word := range strings.FieldsSeq(string(first)) {
		name := word[strings.LastIndexByte(word, '/')+1:]
		if l := languages()[strings.TrimRight(name, "0123456789.")]; l != nil {
			return l
		}
	}
	return nil
}
