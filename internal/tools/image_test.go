package tools

import (
	"bytes"
	"image"
	"image/draw"
	"image/jpeg"
	"slices"
	"testing"
)

func TestAPhotoIsTurnedUpright(t *testing.T) {
	// Only the top left corner of the stored picture is white.
	stored := image.NewGray(image.Rect(0, 0, 64, 32))
	draw.Draw(stored, image.Rect(0, 0, 16, 16), image.White, image.Point{}, draw.Src)
	var plain bytes.Buffer
	if err := jpeg.Encode(&plain, stored, nil); err != nil {
		t.Fatal(err)
	}
	for tag, corner := range map[byte]image.Point{1: {4, 4}, 2: {60, 4}, 3: {60, 28}, 4: {4, 28}, 5: {4, 4}, 6: {28, 4}, 7: {28, 60}, 8: {4, 60}} {
		exif := append([]byte("\xff\xe1\x00\x1eExif\x00\x00MM\x00*\x00\x00\x00\x08\x00\x01\x01\x12\x00\x03\x00\x00\x00\x01\x00"), tag, 0, 0)
		fitted, _, err := FitImage(slices.Concat(plain.Bytes()[:2], exif, plain.Bytes()[2:]))
		if err != nil {
			t.Fatal(err)
		}
		upright, _, _ := image.Decode(bytes.NewReader(fitted.Data))
		if red, _, _, _ := upright.At(corner.X, corner.Y).RGBA(); red < 0xf000 || upright.Bounds().Dx() == 32 != (tag >= 5) {
			t.Errorf("orientation %d: it is %v, and not white at %v", tag, upright.Bounds(), corner)
		}
	}
}
