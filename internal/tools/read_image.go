package tools

import (
	"errors"
	"fmt"
	"io"

	"github.com/assay-agent/assay/agent"
	"github.com/assay-agent/assay/internal/workspace/edit"
	"github.com/assay-agent/assay/llm"
)

func readImage(w *Workspace, path string) (agent.Result, error) {
	picture, size, err := loadImage(path)
	name := w.Dirs.Show(path)
	switch {
	case errors.Is(err, errNoImage):
		return agent.Result{}, w.fileError(path, edit.ErrBinary)
	case err != nil:
		return agent.Result{}, fmt.Errorf("%s %w", name, err)
	case !w.Model().Sees():
		return agent.Result{}, fmt.Errorf("%s is an image (%s), and this model takes none", name, size)
	}
	return agent.Result{
		Text:   fmt.Sprintf("Image %s (%s)", name, size),
		Images: []llm.Image{picture},
		Detail: Detail{Note: "image, " + size, Path: path},
	}, nil
}

// LoadImage returns the picture at path, as the user wrote it, made small
// enough for every provider.
func (w *Workspace) LoadImage(path string) (llm.Image, error) {
	picture, _, err := loadImage(w.resolve(path))
	if err != nil {
		err = fmt.Errorf("%s %w", path, err)
	}
	return picture, err
}

// loadImage also describes the picture's size. Its errors read on from the path.
func loadImage(path string) (_ llm.Image, size string, _ error) {
	f, _, err := edit.Open(path)
	if err != nil {
		return llm.Image{}, "", fmt.Errorf("cannot be opened: %w", err)
	}
	defer f.Close()
	data, err := io.ReadAll(io.LimitReader(f, maxImageFile+1))
	if err != nil {
		return llm.Image{}, "", fmt.Errorf("cannot be read: %w", err)
	}
	return FitImage(data)
}
