package syntax

import "strings"

func languageOf(extension string) *language {
	switch extension {
	case ".py", ".pyi", ".pyw", ".bzl":
		return &language{skip: skipPython, lineStart: pythonLine, twoReadings: true}
	case ".ts", ".mts", ".cts":
		return &language{skip: skipScript, twoReadings: true}
	case ".js", ".jsx", ".mjs", ".cjs", ".tsx":
		return &language{skip: func(s *scanner) bool { return skipJSX(s) || skipScript(s) }, twoReadings: true}
	case ".c", ".h", ".cc", ".cpp", ".cxx", ".c++", ".hh", ".hpp", ".hxx", ".h++", ".inl", ".ipp", ".cu", ".cuh":
		return &language{skip: skipC, twoReadings: true}
	case ".cs":
		return &language{skip: skipCSharp, twoReadings: true}
	case ".rs":
		return &language{skip: skipRust}
	case ".java":
		return &language{skip: skipJava}
	case ".kt", ".kts":
		return &language{skip: skipKotlin}
	case ".scala", ".sc":
		return &language{skip: skipScala}
	case ".swift":
		return &language{skip: skipSwift}
	case ".zig":
		return &language{skip: skipZig}
	case ".php":
		return &language{skip: skipPHP}
	case ".lua":
		return &language{skip: skipLua, word: luaWord}
	case ".ex", ".exs":
		return &language{skip: skipElixir, word: elixirWord}
	case ".rb", ".rake", ".gemspec":
		return &language{skip: skipRuby, twoReadings: true}
	}
	return nil
}

const triple = `"""`

func skipC(s *scanner) bool {
	switch {
	case s.starts(`"`) && among("R LR uR UR u8R", s.prefix()):
		tag, _, _ := strings.Cut(s.restOfLine()[1:], "(")
		return s.quoted(literal{opener: len(tag) + 2, closer: ")" + tag + `"`, raw: true, long: true})
	case s.starts("'") && s.prefix() != "" && !among("L u U u8 case return", s.prefix()): // it parts digits
		return false
	case s.starts("//"):
		return s.continuedLine()
	}
	return directive(s) || s.slashComment(false) || s.plain(`"'`)
}

// directive passes over a line for the preprocessor. The first reading takes only
// the first branch of each #if, and the second takes them all.
func directive(s *scanner) bool {
	if !s.starts("#") || !s.firstOnLine() {
		return false
	}
	nameOf := func(line string) string { return wordAt(strings.TrimLeft(line, "# \t")) }
	start, name := s.at, nameOf(s.restOfLine())
	s.continuedLine()
	line := s.text[start:s.at]
	if open := strings.LastIndex(line, "/*"); open >= 0 && !strings.Contains(line[open:], "*/") && !strings.Contains(line[:open], "//") && strings.Count(line[:open], `"`)%2 == 0 {
		s.at = start + open
		s.slashComment(false)
		s.continuedLine()
	}
	if name == "define" && strings.Count(line, "{")+strings.Count(line, "(") != strings.Count(line, "}")+strings.Count(line, ")") {
		s.unsure = true // its uses open or close something
	}
	never := name == "if" && strings.HasPrefix(strings.TrimSpace(line[strings.Index(line, "if")+2:]), "0")
	if !never && (s.second || !strings.HasPrefix(name, "el")) {
		return true
	}
	for depth := 0; s.at < len(s.text); s.toLineEnd() {
		s.at++
		if line := strings.TrimSpace(s.restOfLine()); strings.HasPrefix(line, "#") {
			switch name := nameOf(line); {
			case strings.HasPrefix(name, "if"):
				depth++
			case depth == 0 && (name == "endif" || never && strings.HasPrefix(name, "el")):
				return s.toLineEnd()
			case name == "endif":
				depth--
			}
		}
	}
	return true
}

func skipCSharp(s *scanner) bool {
	marks := s.text[len(strings.TrimRight(s.text[:s.at], "@$")):s.at]
	switch {
	case !s.starts(`"`):
		return directive(s) || s.slashComment(false) || s.plain("'")
	case strings.Contains(marks, "@"):
		for s.starts(`"`) && s.going() { // a doubled quote joins two parts
			s.quoted(literal{opener: 1, closer: `"`, raw: true, long: true, hole: holeIf(s.second && len(marks) > 1)})
		}
		return true
	case s.starts(triple):
		rest := s.text[s.at:]
		quotes := rest[:len(rest)-len(strings.TrimLeft(rest, `"`))]
		return s.quoted(literal{opener: len(quotes), closer: quotes, raw: true, long: true})
	}
	return s.quoted(literal{opener: 1, closer: `"`, hole: holeIf(s.second && marks != "")})
}

// holeIf is for strings whose holes end in a format, which is no code. Those are
// read as plain strings first, and that fails only if a hole holds a quote.
func holeIf(wanted bool) string {
	if wanted {
		return "{"
	}
	return ""
}

func skipRust(s *scanner) bool {
	if !s.starts(`"`) {
		return s.slashComment(true) || s.character()
	}
	hashes := s.hashes()
	raw := among("r br cr", s.prefix()) || hashes != "" && s.peek(-len(hashes)-1) == 'r'
	if !raw {
		hashes = ""
	}
	return s.exactly(literal{opener: 1, closer: `"` + hashes, raw: raw, long: true})
}

// exactly is [scanner.quoted] for a string that ends at the first closer.
func (s *scanner) exactly(l literal) bool {
	if end := strings.Index(s.text[min(s.at+l.opener, len(s.text)):], l.closer); l.raw && end >= 0 {
		return s.pass(l.opener + end + len(l.closer))
	}
	return s.quoted(l)
}

func skipJava(s *scanner) bool {
	if s.starts(triple) {
		return s.quoted(literal{opener: 3, closer: triple, long: true})
	}
	return s.slashComment(false) || s.plain(`"'`)
}

func skipKotlin(s *scanner) bool {
	hole := "${"
	if s.peek(-1) == '$' { // it takes several dollars to open a hole
		hole = ""
	}
	return jvmString(s, hole, false) || s.slashComment(true) || s.plain("'") || s.backticked()
}

func skipScala(s *scanner) bool {
	hole := ""
	if s.prefix() != "" {
		hole = "${"
	}
	// XML and "$$" in a string with holes are not followed.
	s.unsure = s.unsure || s.starts("</") || s.starts("/>") || s.starts(`"`) && hole != "" && strings.Contains(s.restOfLine(), `$"`)
	return jvmString(s, hole, s.prefix() == "raw") || s.slashComment(true) || s.character() || s.backticked()
}

func jvmString(s *scanner, hole string, raw bool) bool {
	if s.starts(triple) {
		return s.quoted(literal{opener: 3, closer: triple, raw: true, long: true, hole: hole})
	}
	return s.starts(`"`) && s.quoted(literal{opener: 1, closer: `"`, raw: raw, hole: hole})
}

func (s *scanner) backticked() bool {
	return s.starts("`") && s.quoted(literal{opener: 1, closer: "`", raw: true})
}

func skipSwift(s *scanner) bool {
	if s.starts("/") && s.peek(1) != '/' && s.peek(1) != '*' && s.peek(1) != ' ' && (s.expectsValue() || s.peek(-1) == '#') {
		return s.regex()
	}
	if !s.starts(`"`) {
		return s.slashComment(true) || s.backticked()
	}
	quotes, hashes := `"`, s.hashes()
	if s.starts(triple) && (hashes == "" || strings.TrimSpace(s.restOfLine()) == triple) {
		quotes = triple
	}
	return s.exactly(literal{opener: len(quotes), closer: quotes + hashes, raw: hashes != "", long: quotes == triple, hole: `\(`})
}

func skipZig(s *scanner) bool {
	return (s.starts("//") || s.starts(`\\`)) && s.toLineEnd() || s.plain(`"'`)
}

func skipPHP(s *scanner) bool {
	switch {
	case !strings.HasPrefix(s.text, "<?php") || s.starts("?>"): // a page with code in it
		s.unsure = true
		return true
	case s.starts("<<<"):
		s.heredocs = append(s.heredocs, wordAt(strings.TrimLeft(s.restOfLine(), `<'" `)))
		return s.toLineEnd()
	case s.starts("#") && !s.starts("#["), s.starts("//"):
		s.unsure = strings.Contains(s.restOfLine(), "?>")
		return s.toLineEnd()
	case s.starts(`"`), s.starts("'"), s.starts("`"):
		// A string in a hole reads as the end of one string and the start of another.
		return s.quoted(literal{opener: 1, closer: s.text[s.at : s.at+1], long: true})
	}
	return s.slashComment(false)
}
