package tools

import (
	"bytes"
	"fmt"
	"image"
	"image/gif"
	"image/jpeg"
	"image/png"
	"math/rand/v2"
	"testing"
)

func TestImagesAreMadeToFitEveryProvider(t *testing.T) {
	w := newWorld(t)
	blank := func(width, height int) image.Image { return image.NewGray(image.Rect(0, 0, width, height)) }
	asPNG := func(out *bytes.Buffer, picture image.Image) error { return png.Encode(out, picture) }
	asJPEG := func(out *bytes.Buffer, picture image.Image) error { return jpeg.Encode(out, picture, nil) }
	asGIF := func(out *bytes.Buffer, picture image.Image) error { return gif.Encode(out, picture, nil) }
	// Noise does not compress, and at 16 bits a colour this much is over the limit in bytes.
	noise := image.NewNRGBA64(image.Rect(0, 0, 700, 700))
	_, _ = rand.NewChaCha8([32]byte{}).Read(noise.Pix)

	for _, c := range []struct {
		picture image.Image
		encode  func(*bytes.Buffer, image.Image) error
		want    string
	}{
		{blank(30, 20), asPNG, "png 30x20"},
		{blank(4000, 40), asPNG, "png 2000x20"},
		{blank(40, 4000), asJPEG, "jpeg 20x2000"},
		{blank(9000, 1), asPNG, "png 2000x1"},
		{blank(30, 20), asGIF, "png 30x20"},
		{noise, asPNG, "png 700x700"},
	} {
		var file bytes.Buffer
		w.must(c.encode(&file, c.picture))
		w.put("picture", file.String())
		sent, err := w.LoadImage("picture")
		w.must(err)
		config, format, err := image.DecodeConfig(bytes.NewReader(sent.Data))
		w.must(err)
		equal(t, "the image", fmt.Sprintf("%s %dx%d", format, config.Width, config.Height), c.want)
		equal(t, "its media type", sent.MediaType, "image/"+format)
		equal(t, c.want+" is within the limit", len(sent.Data) <= maxImageBytes, true)

		w.put("picture", file.String()[:file.Len()-20])
		w.fails(w.call("read", `{"path":"picture"}`), "damaged")
	}
}
