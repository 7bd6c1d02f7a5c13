package tools

import (
	"bytes"
	"errors"
	"fmt"
	"image"
	_ "image/gif" // for image.Decode
	"image/jpeg"
	"image/png"
	"io"

	"golang.org/x/image/draw"
	_ "golang.org/x/image/webp" // for image.Decode

	"github.com/assay-agent/assay/agent"
	"github.com/assay-agent/assay/internal/workspace/edit"
	"github.com/assay-agent/assay/llm"
)

const (
	maxImageFile   = 32 << 20
	maxImagePixels = 64 << 20
	// The strictest limits among the providers: Anthropic takes no longer side
	// once a request has over 20 images, and Bedrock no more bytes.
	maxImageSide  = 2000
	maxImageBytes = 3_750_000
)

var errNoImage = errors.New("is not a PNG, JPEG, GIF or WebP image")

func (w *Workspace) readImage(path string) (agent.Result, error) {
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
	f, info, err := edit.Open(path)
	if err != nil {
		return llm.Image{}, "", fmt.Errorf("cannot be opened: %w", err)
	}
	defer f.Close()
	config, format, err := image.DecodeConfig(f)
	switch {
	case errors.Is(err, image.ErrFormat):
		return llm.Image{}, "", errNoImage
	case info.Size() > maxImageFile || config.Width*config.Height > maxImagePixels:
		return llm.Image{}, "", fmt.Errorf("is over the limit of %d MiB or %d megapixels for an image; make it smaller", maxImageFile>>20, maxImagePixels>>20)
	}
	data, err := io.ReadAll(io.NewSectionReader(f, 0, info.Size()))
	if err != nil {
		return llm.Image{}, "", fmt.Errorf("cannot be read: %w", err)
	}
	// Decode even what needs no scaling: a provider would reject a damaged image,
	// and with it every later request of the session.
	decoded, _, err := image.Decode(bytes.NewReader(data))
	if err != nil || decoded.Bounds().Empty() {
		return llm.Image{}, "", errors.New("is a damaged or animated image; save it again as a PNG")
	}
	size = fmt.Sprintf("%dx%d", config.Width, config.Height)
	// A GIF may be animated, which not every provider takes.
	if max(config.Width, config.Height) <= maxImageSide && len(data) <= maxImageBytes && format != "gif" {
		return llm.Image{MediaType: "image/" + format, Data: data}, size, nil
	}
	small := shrink(decoded)
	if bounds := small.Bounds(); bounds.Dx() != config.Width {
		size += fmt.Sprintf(", shown at %dx%d", bounds.Dx(), bounds.Dy())
	}
	picture, err := encodeImage(small, format == "jpeg")
	return picture, size, err
}

// shrink returns picture on white, with no side over [maxImageSide].
func shrink(picture image.Image) image.Image {
	from := picture.Bounds()
	longest := max(from.Dx(), from.Dy(), maxImageSide)
	to := image.Rect(0, 0, max(from.Dx()*maxImageSide/longest, 1), max(from.Dy()*maxImageSide/longest, 1))
	small := image.NewRGBA(to)
	draw.Draw(small, to, image.White, image.Point{}, draw.Src)
	draw.BiLinear.Scale(small, to, picture, from, draw.Over, nil)
	return small
}

// encodeImage prefers PNG, which keeps the text of a screenshot sharp.
func encodeImage(picture image.Image, photo bool) (llm.Image, error) {
	var data bytes.Buffer
	if !photo {
		if err := png.Encode(&data, picture); err != nil || data.Len() <= maxImageBytes {
			return llm.Image{MediaType: "image/png", Data: data.Bytes()}, err
		}
	}
	for quality := 85; ; quality /= 2 {
		data.Reset()
		if err := jpeg.Encode(&data, picture, &jpeg.Options{Quality: quality}); err != nil || data.Len() <= maxImageBytes {
			return llm.Image{MediaType: "image/jpeg", Data: data.Bytes()}, err
		}
	}
}
