package tools

import (
	"bytes"
	"image"
	"image/png"
	"slices"
	"testing"
)

func TestAPictureOutlivesADamagedColourProfile(t *testing.T) {
	var sound bytes.Buffer
	if err := png.Encode(&sound, image.NewGray(image.Rect(0, 0, 2, 2))); err != nil {
		t.Fatal(err)
	}
	const afterHeader = 33
	damaged := slices.Insert(slices.Clone(sound.Bytes()), afterHeader, []byte("\x00\x00\x00\x01iCCPx\x00\x00\x00\x00")...)
	if picture, _, err := FitImage(damaged); err != nil || !bytes.Equal(picture.Data, sound.Bytes()) {
		t.Errorf("got %d bytes, %v", len(picture.Data), err)
	}
}
