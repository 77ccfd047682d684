package browser_test

import (
	"bytes"
	"cmp"
	"flag"
	"image"
	"image/color"
	"image/draw"
	"image/png"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/chromedp/chromedp"
)

var screenshots = flag.String("screenshots", "", "write screenshots to this `folder`")

// shoot saves a screenshot, if they were asked for.
func (b tab) shoot(name ...string) {
	b.t.Helper()
	if *screenshots == "" {
		return
	}
	data, err := chromedp.Run(b.ctx, chromedp.CaptureScreenshot())
	must(b.t, err)
	shot, err := png.Decode(bytes.NewReader(data))
	must(b.t, err)
	var small bytes.Buffer
	must(b.t, png.Encode(&small, withPalette(shot)))
	must(b.t, os.WriteFile(filepath.Join(*screenshots, strings.Join(name, "-")+".png"), small.Bytes(), 0o644))
}

// withPalette keeps an image's commonest colours, which makes its file a third
// the size. Near shades share one, or the greys of text would take them all.
func withPalette(shot image.Image) image.Image {
	bounds, counts := shot.Bounds(), make(map[color.Color]int)
	for y := range bounds.Dy() {
		for x := range bounds.Dx() {
			counts[shot.At(x, y)]++
		}
	}
	var palette color.Palette
	taken := make(map[[3]uint32]bool)
	for _, c := range slices.SortedFunc(maps.Keys(counts), func(a, b color.Color) int { return cmp.Compare(counts[b], counts[a]) }) {
		r, g, b, _ := c.RGBA()
		if shade := [3]uint32{r >> 12, g >> 12, b >> 12}; len(palette) < 32 || len(palette) < 256 && !taken[shade] {
			palette, taken[shade] = append(palette, c), true
		}
	}
	small := image.NewPaletted(bounds, palette)
	draw.Draw(small, bounds, shot, image.Point{}, draw.Src)
	return small
}
