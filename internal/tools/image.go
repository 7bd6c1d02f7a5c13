package tools

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"image"
	_ "image/gif" // for image.Decode
	"image/jpeg"
	"image/png"

	"golang.org/x/image/draw"
	_ "golang.org/x/image/webp" // for image.Decode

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

var (
	errNoImage   = errors.New("is not a PNG, JPEG, GIF or WebP image")
	errHugeImage = fmt.Errorf("is over the limit of %d MiB or %d megapixels for an image; make it smaller", maxImageFile>>20, maxImagePixels>>20)
)

// FitImage returns a picture upright and small enough for every provider, and
// describes its size. Every image passes here, whatever its source, since a
// provider that rejects one rejects each later request of the session too. The
// errors read on from the picture's name.
func FitImage(data []byte) (_ llm.Image, size string, _ error) {
	data = withoutDamagedExtras(data)
	config, format, err := image.DecodeConfig(bytes.NewReader(data))
	switch {
	case errors.Is(err, image.ErrFormat):
		return llm.Image{}, "", errNoImage
	case len(data) > maxImageFile || config.Width*config.Height > maxImagePixels:
		return llm.Image{}, "", errHugeImage
	}
	decoded, _, err := image.Decode(bytes.NewReader(data))
	if err != nil || decoded.Bounds().Empty() {
		return llm.Image{}, "", errors.New("is a damaged or animated image; save it again as a PNG")
	}
	turn := orientation(data)
	if turn.transposed {
		config.Width, config.Height = config.Height, config.Width
	}
	size = fmt.Sprintf("%dx%d", config.Width, config.Height)
	// A GIF may be animated, which not every provider takes.
	if max(config.Width, config.Height) <= maxImageSide && len(data) <= maxImageBytes && format != "gif" && turn == (turning{}) {
		return llm.Image{MediaType: "image/" + format, Data: data}, size, nil
	}
	small := turn.apply(shrink(decoded))
	if bounds := small.Bounds(); bounds.Dx() != config.Width {
		size += fmt.Sprintf(", shown at %dx%d", bounds.Dx(), bounds.Dy())
	}
	picture, err := encodeImage(small, format == "jpeg")
	return picture, size, err
}

// FitImages is [FitImage] for the pictures of a prompt.
func FitImages(images []llm.Image) (fitted []llm.Image, _ error) {
	for i, picture := range images {
		picture, _, err := FitImage(picture.Data)
		if err != nil {
			return nil, fmt.Errorf("the message was not sent: image %d %w", i+1, err)
		}
		fitted = append(fitted, picture)
	}
	return fitted, nil
}

// turning is what brings a stored picture upright: its mirrorings, and then a swap of its axes.
type turning struct{ flipX, flipY, transposed bool }

// orientation reads the Exif tag with which a camera says how it was held.
func orientation(data []byte) turning {
	const header, entrySize, tag = 8, 12, 0x0112
	_, tiff, _ := bytes.Cut(data[:min(len(data), 128<<10)], []byte("Exif\x00\x00"))
	if len(tiff) < header {
		return turning{}
	}
	var order binary.ByteOrder = binary.BigEndian
	if tiff[0] == 'I' {
		order = binary.LittleEndian
	}
	entries := tiff[min(uint64(order.Uint32(tiff[4:])), uint64(len(tiff)-2)):]
	for i := range min(int(order.Uint16(entries)), (len(entries)-2)/entrySize) {
		entry := entries[2+i*entrySize:]
		if n := order.Uint16(entry[8:]); order.Uint16(entry) == tag && n <= 8 {
			return turning{flipX: n == 2 || n == 3 || n == 7 || n == 8, flipY: n == 3 || n == 4 || n == 6 || n == 7, transposed: n >= 5}
		}
	}
	return turning{}
}

func (t turning) apply(from *image.RGBA) *image.RGBA {
	if t == (turning{}) {
		return from
	}
	width, height := from.Rect.Dx(), from.Rect.Dy()
	place := func(x, y int) (int, int) {
		if t.flipX {
			x = width - 1 - x
		}
		if t.flipY {
			y = height - 1 - y
		}
		if t.transposed {
			return y, x
		}
		return x, y
	}
	to := image.NewRGBA(from.Rect)
	if t.transposed {
		to = image.NewRGBA(image.Rect(0, 0, height, width))
	}
	for y := range height {
		for x := range width {
			toX, toY := place(x, y)
			to.SetRGBA(toX, toY, from.RGBAAt(x, y))
		}
	}
	return to
}

// shrink returns picture on white, with no side over [maxImageSide].
func shrink(picture image.Image) *image.RGBA {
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
