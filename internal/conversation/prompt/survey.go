package prompt

import (
	"io/fs"
	"os"
	"slices"

	"github.com/assay-agent/assay/internal/config/dirs"
	"github.com/assay-agent/assay/internal/config/sources"
)

// Survey knows the files of the skills, templates and agents. It has read none of
// them, so it needs no guard, and can be made before there is one.
type Survey struct {
	skills, templates, agents []foundFile
}

// Find makes the survey. With otherAgents it takes in the files that were written for
// them, and those of their plugins.
func Find(d dirs.Dirs, otherAgents bool, plugins []sources.File) Survey {
	// An administrator's files go where they win: last among agents, and before the
	// user's among skills and commands (see [Template.replaces]).
	folders := func(format sources.Format) []sources.File {
		first := slices.DeleteFunc(slices.Clone(plugins), func(f sources.File) bool { return f.Format != format })
		managed, usual := sources.InManaged(d, format), sources.Find(d, format)
		if format == sources.Agents {
			return sources.Wanted(slices.Concat(first, usual, managed), otherAgents)
		}
		return sources.Wanted(slices.Concat(first, managed, usual), otherAgents)
	}
	return Survey{skillsIn(folders(sources.Skills)), filesIn(folders(sources.Templates)), filesIn(folders(sources.Agents))}
}

// foundFile is a Markdown file of a source, which has not been read.
type foundFile struct {
	source *sources.File
	path   string
	info   fs.FileInfo
}

// filesIn returns the templates or agents below the sources.
func filesIn(folders []sources.File) (files []foundFile) {
	for _, source := range folders {
		depth, wanted := maxDepth, isMarkdown
		if source.Owner == sources.Gemini {
			wanted = isTOML
		}
		if source.Scope == sources.WorkingFolder {
			depth = 0 // a program's own prompts may well lie below
		}
		for _, path := range listFiles(source.Path, depth, wanted) {
			if info, err := os.Stat(path); err == nil {
				files = append(files, foundFile{&source, path, info})
			}
		}
	}
	return files
}

// skillsIn returns each SKILL.md, and does not look further into its folder:
// the rest there is the skill's own pages. In assay's folders, a Markdown file
// outside any skill may be one too.
func skillsIn(folders []sources.File) (files []foundFile) {
	for _, source := range folders {
		lacksSkill := func(folder string) bool {
			path, info := spelled(inFolder(folder, "SKILL.md"))
			if info != nil {
				files = append(files, foundFile{&source, path, info})
			}
			return info == nil
		}
		walk(source.Path, maxDepth, isMarkdown, lacksSkill, func(path string) {
			if info, err := os.Stat(path); err == nil && source.Owner == sources.Assay {
				files = append(files, foundFile{&source, path, info})
			}
		})
	}
	return files
}
